// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The card shares the host's addresses, and takes the segments for its ports
 * from under the host's TCP. Unless the port mapper has done so, we reserve
 * each port with a socket that is bound and never used.
 */
#include <linux/net.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "cxgb3/cm/private.h"

struct c3iw_port {
	struct socket *socket;
	__be32 ip;
	__be16 number;
	refcount_t refs;
	struct list_head node;
};

/* Listeners' ports, which other adapters and accepted connections hold too. */
static LIST_HEAD(shared_ports);
/* Guards that list, and keeps a port on it until its socket is closed. */
static DEFINE_MUTEX(ports_lock);

static int bind_socket(struct c3iw_port *port)
{
	union {
		struct sockaddr_in in;
		struct sockaddr_storage storage;
	} address = {
		.in.sin_family = AF_INET,
		.in.sin_addr.s_addr = port->ip,
		.in.sin_port = port->number,
	};
	int err;

	err = sock_create_kern(&init_net, AF_INET, SOCK_STREAM, IPPROTO_TCP, &port->socket);
	if (err)
		return err;
	/* The pointer types of these two differ between kernels. */
	err = kernel_bind(port->socket, (void *)&address, sizeof(address.in));
	if (!err)
		err = kernel_getsockname(port->socket, (void *)&address);
	if (err < 0) {
		sock_release(port->socket);
		return err;
	}
	port->number = address.in.sin_port;
	return 0;
}

/* For one user. If @number is 0, it gets that of a free port. */
struct c3iw_port *c3iw_port_reserve(__be32 ip, __be16 *number)
{
	struct c3iw_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return ERR_PTR(-ENOMEM);
	port->ip = ip;
	port->number = *number;
	err = bind_socket(port);
	if (err) {
		kfree(port);
		return ERR_PTR(err);
	}
	refcount_set(&port->refs, 1);
	INIT_LIST_HEAD(&port->node);
	*number = port->number;
	return port;
}

static struct c3iw_port *find_shared(__be32 ip, __be16 number)
{
	struct c3iw_port *port;

	list_for_each_entry(port, &shared_ports, node)
		if (port->number == number && (port->ip == ip || port->ip == htonl(INADDR_ANY)))
			return port;
	return NULL;
}

/* For a listener. rdma_cm has already refused clashes between RDMA listeners. */
struct c3iw_port *c3iw_port_share(__be32 ip, __be16 number)
{
	struct c3iw_port *port;

	mutex_lock(&ports_lock);
	port = c3iw_port_get(find_shared(ip, number));
	if (!port) {
		port = c3iw_port_reserve(ip, &number);
		if (!IS_ERR(port))
			list_add(&port->node, &shared_ports);
	}
	mutex_unlock(&ports_lock);
	return port;
}

struct c3iw_port *c3iw_port_get(struct c3iw_port *port)
{
	if (port)
		refcount_inc(&port->refs);
	return port;
}

void c3iw_port_put(struct c3iw_port *port)
{
	if (!port)
		return;

	mutex_lock(&ports_lock);
	if (refcount_dec_and_test(&port->refs)) {
		list_del(&port->node);
		sock_release(port->socket);
		kfree(port);
	}
	mutex_unlock(&ports_lock);
}

bool c3iw_port_is_mapped(const struct iw_cm_id *id)
{
	const struct sockaddr_in *asked = (const struct sockaddr_in *)&id->local_addr;
	const struct sockaddr_in *wire = (const struct sockaddr_in *)&id->m_local_addr;

	return asked->sin_port != wire->sin_port;
}
