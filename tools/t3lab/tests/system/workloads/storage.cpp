// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "storage.h"

#include <csignal>

#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {
namespace {

constexpr const char* kIserNode = "iscsiadm -m node -T iqn.2003-01.org.example:disk ";

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

}  // namespace

RemoteStorage::RemoteStorage(Host& server, Host& client)
    : server_(server),
      client_(client),
      variables_("SERVER=" + server.address() + " CLIENT=" + client.address() + " ") {
  on_server("mkdir /tmp/export; truncate -s " + std::to_string(kSize) + " " + kBackingFile);
}

void RemoteStorage::close() {
  on_server("[ -z \"$DISK\" ] || losetup -d $DISK; rm -r /tmp/export");
  for (Job& daemon : daemons_) daemon.signal(SIGKILL);
  for (Job& daemon : daemons_) daemon.wait();
}

std::string RemoteStorage::on_server(const std::string& command) {
  return server_.check(variables_ + "; " + command);
}

std::string RemoteStorage::on_client(const std::string& command) {
  return client_.check(variables_ + "; " + command);
}

void RemoteStorage::make_block_device() {
  const std::string device =
      on_server(std::string("modprobe -a loop configfs; mountpoint -q /sys/kernel/config || "
                            "mount -t configfs none /sys/kernel/config; losetup --find --show ") +
                kBackingFile);
  variables_ += "DISK=" + first_line(device) + " ";
}

// Its name appears before the disk can be opened.
void RemoteStorage::find_block_device(const std::string& pattern) {
  const std::string find = "found=(" + pattern + "); disk=/dev/${found[0]##*/}; ";
  client_.wait_until(find + "[ -b $disk ] && : <$disk");
  path_ = first_line(client_.check(find + "echo $disk"));
}

NvmeStorage::NvmeStorage(Host& server, Host& client) : RemoteStorage(server, client) {
  make_block_device();
  on_server(recipe("NVMe target"));
}

void NvmeStorage::attach_with(const std::string& options) {
  std::string commands = recipe("NVMe host");
  commands.insert(commands.size() - 1, " " + options);
  discovery_log_ = on_client(commands);
  controller_ =
      first_line(on_client("cd /sys/class/nvme; grep -lx disk */subsysnqn | cut -d/ -f1"));
  find_block_device("/dev/nvme*n1");
}

void NvmeStorage::detach() { on_client("nvme disconnect -n disk; [ ! -e " + path_ + " ]"); }

void NvmeStorage::close() {
  stop_listening();
  on_server("cd /sys/kernel/config/nvmet; rmdir ports/1 subsystems/disk{/namespaces/1,}");
  RemoteStorage::close();
}

void NvmeStorage::stop_listening() {
  on_server("rm /sys/kernel/config/nvmet/ports/1/subsystems/disk");
}

void NvmeStorage::listen() {
  on_server("ln -s /sys/kernel/config/nvmet/{subsystems/disk,ports/1/subsystems/}");
}

void NvmeStorage::wait_for_state(const std::string& state) {
  client_.wait_until("[[ $(</sys/class/nvme/" + controller_ + "/state) == " + state + " ]]");
}

// The guests have no service manager, so this starts what nfs-server.service would. Their root is
// an overlay, which NFS 4 cannot export as the top of its tree, so /tmp takes that place.
NfsStorage::NfsStorage(Host& server, Host& client, const std::string& version)
    : RemoteStorage(server, client) {
  variables_ += "EXPORT=/export VERSION=" + version + " ";
  path_ = "/mnt/data";
  on_server(R"(
    modprobe nfsd
    mkdir -p /run/rpcbind /run/rpc_pipefs /etc/nfs.conf.d
    printf '[exports]\nrootdir=/tmp\n' >/etc/nfs.conf.d/lab.conf
    mount -t nfsd nfsd /proc/fs/nfsd
    mount -t rpc_pipefs sunrpc /run/rpc_pipefs)");
  daemons_.push_back(server.start("exec rpcbind -f"));
  server.wait_for_tcp_listener(111, &daemons_.back());
  daemons_.push_back(server.start("exec nfsdcld --foreground"));
  daemons_.push_back(server.start("exec rpc.mountd --foreground"));
  server.wait_until("rpcinfo -T tcp $SELF mountd 3");
  start_server();
}

void NfsStorage::start_server() {
  on_server("rpc.nfsd --grace-time 10 --lease-time 10 4" + recipe("NFS server"));
}

void NfsStorage::stop_server() { on_server("rpc.nfsd 0"); }

// Locking is NFS 3's side protocol, over TCP.
void NfsStorage::attach() {
  std::string commands = recipe("NFS client");
  commands.insert(commands.size() - 1, " -o nolock");
  const std::string mounted = on_client(commands + "grep ' /mnt ' /proc/mounts");
  if (!contains(mounted, ",proto=rdma,")) throw Error("not mounted over RDMA: " + mounted);
}

void NfsStorage::detach() { on_client("umount /mnt"); }

void NfsStorage::close() {
  stop_server();
  on_server("exportfs -ua; exportfs -f");
  RemoteStorage::close();
  on_server("umount /proc/fs/nfsd /run/rpc_pipefs; rm -f /var/lib/nfs/nfsdcld/*");
}

IserStorage::IserStorage(Host& server, Host& client) : RemoteStorage(server, client) {
  make_block_device();
  on_client("modprobe -a ib_iser sd_mod");
  daemons_.push_back(client.start("exec iscsid --foreground"));
  daemons_.push_back(start_port_mapper(client));
  daemons_.push_back(start_port_mapper(server));
  std::string target = recipe("iSER target");
  // siw maps no ports, so the portal's TCP listener has to be in another network namespace.
  if (server.device() == Device::siw) target.insert(target.find("mkdir lun/"), "unshare --net ");
  on_server(target);
  client.wait_until("grep ISCSIADM /proc/net/unix");
}

void IserStorage::attach() {
  on_client(recipe("iSER initiator"));
  find_block_device("/sys/class/iscsi_session/*/device/target*/*/block/*");
}

void IserStorage::detach() {
  on_client(std::string(kIserNode) + "--logout; " + kIserNode + "-o delete; [ ! -e " + path_ +
            " ]");
}

void IserStorage::close() {
  on_server(R"(
    cd /sys/kernel/config/target
    group=iscsi/iqn.2003-01.org.example:disk/tpgt_1
    echo 0 >$group/enable
    rm $group/lun/lun_0/disk
    rmdir $group/{np/*,lun/lun_0,} ${group%/*} core/iblock_0{/disk,})");
  RemoteStorage::close();
}

}  // namespace t3lab
