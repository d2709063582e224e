// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The debugfs files through which t3verbs runs a case, and the side channel that it lends. */
#include <linux/debugfs.h>
#include <linux/file.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/net.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "t3kverbs.h"

static const struct t3k_case *const suites[] = {
	t3k_transfer_cases, t3k_register_cases, t3k_complete_cases,
};

static struct dentry *directory;

bool t3k_check(struct t3k *t, bool ok, const char *format, ...)
{
	va_list args;

	if (!ok && !t->failed) {
		t->failed = true;
		va_start(args, format);
		vscnprintf(t->message, sizeof(t->message), format, args);
		va_end(args);
	}
	return !t->failed;
}

bool t3k_call(struct t3k *t, int error, const char *call)
{
	return t3k_check(t, !error, "%s gave %d", call, error);
}

bool t3k_made(struct t3k *t, const void *object, const char *call)
{
	return t3k_call(t, PTR_ERR_OR_ZERO(object), call);
}

/* Waits for as long as the socket's SO_RCVTIMEO says. */
static int hear(struct t3k *t, void *data, size_t size)
{
	struct kvec vector = { data, size };
	struct msghdr header = {};

	return kernel_recvmsg(t->side_channel, &header, &vector, 1, size, MSG_WAITALL);
}

struct t3k_remote t3k_exchange(struct t3k *t, struct t3k_remote ours)
{
	__be64 words[] = { cpu_to_be64(ours.address), cpu_to_be64(ours.key) };
	struct msghdr header = { .msg_flags = MSG_NOSIGNAL | MSG_DONTWAIT };
	struct kvec vector = { words, sizeof(words) };
	int size = sizeof(words);

	if (!t->failed)
		t3k_check(t, kernel_sendmsg(t->side_channel, &header, &vector, 1, size) == size &&
			  hear(t, words, size) == size, "the other host has left the test");
	return (struct t3k_remote){ be64_to_cpu(words[0]), be64_to_cpu(words[1]) };
}

void t3k_meet(struct t3k *t)
{
	t3k_exchange(t, (struct t3k_remote){});
}

/* Our FIN releases a host that waits to meet us; its FIN says that it needs us no more. */
static void await_other_host(struct t3k *t)
{
	u8 unread[16];
	int got;

	kernel_sock_shutdown(t->side_channel, SHUT_WR);
	got = hear(t, unread, sizeof(unread));
	if (got > 0)
		got = hear(t, unread, sizeof(unread));
	t3k_check(t, !got, "the other host does not finish (%d)", got);
}

static const struct t3k_case *find_case(const char *name)
{
	const struct t3k_case *one;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(suites); i++)
		for (one = suites[i]; one->name; one++)
			if (!strcmp(one->name, name))
				return one;
	return NULL;
}

static bool parse_address(struct sockaddr_in *address, const char *text, u16 port)
{
	address->sin_family = AF_INET;
	address->sin_port = htons(port);
	return in4_pton(text, -1, (u8 *)&address->sin_addr, -1, NULL);
}

/* CASE PASSIVE SOCKET LOCAL_ADDRESS PEER_ADDRESS PORT MILLISECONDS */
static int run_command(struct t3k *t, const char *command)
{
	char name[64], local[16], peer[16];
	unsigned int passive, milliseconds;
	const struct t3k_case *one;
	int fd, error;
	u16 port;

	if (sscanf(command, "%63s %u %d %15s %15s %hu %u", name, &passive, &fd, local, peer, &port,
		   &milliseconds) != 7)
		return -EINVAL;
	if (!parse_address(&t->local, local, passive ? port : 0) ||
	    !parse_address(&t->peer, peer, 0))
		return -EINVAL;
	one = find_case(name);
	if (!one)
		return -ENOENT;
	t->side_channel = sockfd_lookup(fd, &error);
	if (!t->side_channel)
		return error;
	t->passive = passive;
	t->patience = msecs_to_jiffies(milliseconds);
	init_waitqueue_head(&t->wait);

	one->run(t);
	await_other_host(t);
	t3k_close(t);
	sockfd_put(t->side_channel);
	return 0;
}

/* A read then gives "passed" or "failed", and a message. */
static ssize_t run_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	char *text = simple_transaction_get(file, from, size);
	struct t3k *t;
	int error;

	if (IS_ERR(text))
		return PTR_ERR(text);
	t = kvzalloc(sizeof(*t), GFP_KERNEL);
	if (!t)
		return -ENOMEM;
	error = run_command(t, text);
	if (!error)
		simple_transaction_set(file, scnprintf(text, SIMPLE_TRANSACTION_LIMIT, "%s %s",
						       t->failed ? "failed" : "passed",
						       t->message));
	kvfree(t);
	return error ?: size;
}

static const struct file_operations run_fops = {
	.owner = THIS_MODULE,
	.write = run_write,
	.read = simple_transaction_read,
	.release = simple_transaction_release,
};

static int cases_show(struct seq_file *file, void *unused)
{
	const struct t3k_case *one;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(suites); i++)
		for (one = suites[i]; one->name; one++)
			seq_printf(file, "%s\n", one->name);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(cases);

static int __init t3k_init(void)
{
	directory = debugfs_create_dir(KBUILD_MODNAME, NULL);
	if (IS_ERR(directory))
		return PTR_ERR(directory);
	debugfs_create_file("run", 0600, directory, NULL, &run_fops);
	debugfs_create_file("cases", 0400, directory, NULL, &cases_fops);
	return 0;
}

static void __exit t3k_exit(void)
{
	debugfs_remove_recursive(directory);
}

module_init(t3k_init);
module_exit(t3k_exit);
MODULE_DESCRIPTION("Tests of kernel verbs on iWARP devices, run by t3verbs");
MODULE_LICENSE("Dual BSD/GPL");
