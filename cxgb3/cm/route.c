// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card does no routing and no ARP: the host finds each connection's next hop. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <net/ip_fib.h>
#include <net/neighbour.h>
#include <net/route.h>

#include "cxgb3/cm/private.h"

int c3iw_route_port(const struct c3iw_cm *cm, struct net_device *netdev)
{
	const struct t3_adapter *adapter = cm->offload.adapter;
	struct net_device *real = netdev;

	if (is_vlan_dev(netdev)) {
		u16 vlan = vlan_dev_vlan_id(netdev);

		/* An L2 entry holds a single 802.1Q tag. */
		real = vlan_dev_real_dev(netdev);
		if (__vlan_find_dev_deep_rcu(real, htons(ETH_P_8021Q), vlan) != netdev)
			return -ENODEV;
	}
	for (unsigned int port = 0; port < adapter->num_ports; port++)
		if (adapter->port[port] == real)
			return port;
	return -ENODEV;
}

static bool came_through(const struct t3_cpl_event *syn, const struct net_device *netdev,
			 const struct net_device *port)
{
	return ether_addr_equal_unaligned(syn->syn.local_mac, port->dev_addr) &&
	       syn->syn.vlan == (is_vlan_dev(netdev) ? vlan_dev_vlan_id(netdev) : 0);
}

/* A connection uses the interface that has its local address. Returns its port. */
static int choose_interface(struct c3iw_conn *conn, const struct t3_cpl_event *syn)
{
	const struct t3_adapter *adapter = conn->cm->offload.adapter;
	struct net_device *netdev;
	int port = -ENODEV;

	rcu_read_lock();
	netdev = __ip_dev_find(&init_net, conn->tcp.path.tuple.local_ip, false);
	if (netdev) {
		conn->ifindex = netdev->ifindex;
		port = c3iw_route_port(conn->cm, netdev);
	}
	if (port < 0) {
		c3iw_conn_log(conn, "the local address is not on a port of the card or its VLANs");
		port = -EADDRNOTAVAIL;
	} else if (syn && !came_through(syn, netdev, adapter->port[port])) {
		c3iw_conn_log(conn, "the SYN did not come through %s", netdev->name);
		port = -EADDRNOTAVAIL;
	}
	rcu_read_unlock();
	return port;
}

static int check_peer(struct c3iw_conn *conn)
{
	switch (inet_addr_type(&init_net, conn->tcp.path.tuple.peer_ip)) {
	case RTN_LOCAL:
		c3iw_conn_log(conn, "the peer is this host, and the card has no loopback");
		return -EHOSTUNREACH;
	case RTN_BROADCAST:
	case RTN_MULTICAST:
		c3iw_conn_log(conn, "the peer's address is not that of one host");
		return -EHOSTUNREACH;
	default:
		return 0;
	}
}

int c3iw_route_find(struct c3iw_conn *conn, const struct t3_cpl_event *syn)
{
	const struct t3_tcp_path *path = &conn->tcp.path;
	struct rtable *route;
	struct flowi4 flow;
	int port, err;

	err = check_peer(conn);
	if (err)
		return err;
	port = choose_interface(conn, syn);
	if (port < 0)
		return port;

	route = ip_route_output_ports(&init_net, &flow, NULL, path->tuple.peer_ip,
				      path->tuple.local_ip, path->tuple.peer_port,
				      path->tuple.local_port, IPPROTO_TCP,
				      path->tos & IPTOS_TOS_MASK, conn->ifindex);
	if (IS_ERR(route)) {
		c3iw_conn_log(conn, "no route to the peer: %pe", route);
		return PTR_ERR(route);
	}
	conn->route = &route->dst;
	if (conn->route->dev->ifindex != conn->ifindex || route->rt_type != RTN_UNICAST ||
	    route->rt_gw_family == AF_INET6) {
		c3iw_conn_log(conn, "the route has no IPv4 next hop on the local interface");
		return -ENETUNREACH;
	}

	err = t3_tcp_set_route(&conn->tcp, conn->route, port);
	if (err == -ENOBUFS)
		c3iw_conn_log(conn, "the card's table of next hops is full, or memory is short");
	return err;
}

/*
 * The host never sees the traffic, so it has no reason of its own to check the
 * next hop. A check that fails can clear the card's copy of the address.
 */
void c3iw_route_probe(struct c3iw_conn *conn)
{
	struct neighbour *neighbour;

	conn->next_hop_lost = conn->route;
	if (!conn->route)
		return;
	neighbour = dst_neigh_lookup(conn->route, &conn->tcp.path.tuple.peer_ip);
	if (!neighbour)
		return;
	neigh_event_send(neighbour, NULL);
	conn->next_hop_lost = !(READ_ONCE(neighbour->nud_state) & NUD_CONNECTED);
	neigh_release(neighbour);
}

void c3iw_route_drop(struct c3iw_conn *conn)
{
	t3_tcp_drop_route(&conn->tcp);
	dst_release(conn->route);
	conn->route = NULL;
	conn->next_hop_lost = false;
}
