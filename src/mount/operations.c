#include "mount/operations.h"

#include <errno.h>
#include <unistd.h>

#include "mount/handle.h"

static fuse_ino_t inode_of(struct filesystem *filesystem, struct node node)
{
	g_autoptr(GBytes) key = g_bytes_new(&node, sizeof(node));
	fuse_ino_t inode = GPOINTER_TO_SIZE(g_hash_table_lookup(filesystem->inodes, key));

	if (inode)
		return inode;
	inode = g_array_append_val(filesystem->nodes, node)->len;
	g_hash_table_insert(filesystem->inodes, g_steal_pointer(&key), GSIZE_TO_POINTER(inode));
	return inode;
}

void filesystem_init(struct filesystem *filesystem, const struct control_address *address,
                     int cancel)
{
	*filesystem = (struct filesystem){
		.remote = { .address = address,
		            .cancel = cancel,
		            .follower = follower_new(&filesystem->remote) },
		.nodes = g_array_new(false, false, sizeof(struct node)),
		.inodes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
		                                (GDestroyNotify)g_bytes_unref, NULL),
		.handles = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)handle_free, NULL),
		.mounted = time(NULL),
	};
	pipe_init(&filesystem->pipe, filesystem->remote.follower);
	inode_of(filesystem, (struct node){ .file = &root_folder });
}

void filesystem_clear(struct filesystem *filesystem)
{
	pipe_clear(&filesystem->pipe);
	follower_free(filesystem->remote.follower);
	g_queue_clear_full(&filesystem->remote.failures, g_free);
	g_array_unref(filesystem->nodes);
	g_hash_table_unref(filesystem->inodes);
	g_hash_table_unref(filesystem->handles);
}

static struct filesystem *filesystem_of(fuse_req_t request)
{
	return fuse_req_userdata(request);
}

static struct remote *remote_of(fuse_req_t request)
{
	return &filesystem_of(request)->remote;
}

static struct node node_of(fuse_req_t request, fuse_ino_t inode)
{
	return g_array_index(filesystem_of(request)->nodes, struct node, inode - 1);
}

static struct handle *handle_of(const struct fuse_file_info *info)
{
	return (struct handle *)(uintptr_t)info->fh;
}

static struct stat attributes_of(fuse_req_t request, struct node node)
{
	struct filesystem *filesystem = filesystem_of(request);
	struct timespec time = { .tv_sec = filesystem->mounted };

	return (struct stat){ .st_ino = inode_of(filesystem, node),
		              .st_mode = file_mode(node.file),
		              .st_nlink = 1,
		              .st_uid = geteuid(),
		              .st_gid = getegid(),
		              .st_atim = time,
		              .st_mtim = time,
		              .st_ctim = time };
}

/* `error` may be NULL, for success. */
static void reply_with(fuse_req_t request, struct node node, const GError *error)
{
	if (error)
		log_failure(remote_of(request), node.file, error);
	fuse_reply_err(request, error ? refusal_errno(error) : 0);
}

static void look_up(fuse_req_t request, fuse_ino_t parent, const char *name)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) entries =
		list_folder(remote_of(request), node_of(request, parent), &error);

	for (guint i = 0; entries && i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		if (g_str_equal(entry->name, name)) {
			struct fuse_entry_param found = { .attr = attributes_of(request,
				                                                entry->node) };

			found.ino = found.attr.st_ino;
			fuse_reply_entry(request, &found);
			return;
		}
	}
	fuse_reply_err(request, entries ? ENOENT : refusal_errno(error));
}

static void get_attributes(fuse_req_t request, fuse_ino_t inode,
                           G_GNUC_UNUSED struct fuse_file_info *info)
{
	struct stat attributes = attributes_of(request, node_of(request, inode));

	fuse_reply_attr(request, &attributes, G_MAXINT);
}

/* Truncating, which some programs do apart from the open, succeeds and changes nothing. */
static void set_attributes(fuse_req_t request, fuse_ino_t inode,
                           G_GNUC_UNUSED struct stat *attributes, int changes,
                           struct fuse_file_info *info)
{
	if (changes & (FUSE_SET_ATTR_MODE | FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID))
		fuse_reply_err(request, EPERM);
	else
		get_attributes(request, inode, info);
}

static void open_node(fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *info)
{
	struct node node = node_of(request, inode);
	struct handle *handle = handle_new(node, info->flags & O_TRUNC);

	g_hash_table_add(filesystem_of(request)->handles, handle);
	filesystem_of(request)->pipe.readers += node.file->is_pipe;
	info->fh = (uintptr_t)handle;
	info->direct_io = true;
	info->nonseekable = node.file->is_pipe;
	fuse_reply_open(request, info);
}

static void append_entry(fuse_req_t request, GString *text, const char *name, struct node node)
{
	struct stat attributes = attributes_of(request, node);
	size_t start = text->len, size = fuse_add_direntry(request, NULL, 0, name, NULL, 0);

	g_string_set_size(text, start + size);
	fuse_add_direntry(request, text->str + start, size, name, &attributes, text->len);
}

static bool fill_folder(fuse_req_t request, struct node node, GString *text, GError **error)
{
	g_autoptr(GArray) entries = list_folder(remote_of(request), node, error);

	append_entry(request, text, ".", node);
	append_entry(request, text, "..", node);
	for (guint i = 0; entries && i < entries->len; i++)
		append_entry(request, text, g_array_index(entries, struct entry, i).name,
		             g_array_index(entries, struct entry, i).node);
	return entries;
}

static void read_node(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, size_t size, off_t offset,
                      struct fuse_file_info *info)
{
	struct node node = handle_of(info)->node;
	GString *text = handle_of(info)->text;
	g_autoptr(GError) error = NULL;

	if (node.file->is_pipe) {
		pipe_read(&filesystem_of(request)->pipe, request, size,
		          !(info->flags & O_NONBLOCK));
		return;
	}
	if (offset == 0 && node.file->children)
		fill_folder(request, node, g_string_truncate(text, 0), &error);
	else if (offset == 0)
		node.file->read(remote_of(request), node.subject, g_string_truncate(text, 0),
		                &error);

	size_t start = MIN((size_t)offset, text->len);
	if (error)
		reply_with(request, node, error);
	else
		fuse_reply_buf(request, text->str + start, MIN(size, text->len - start));
}

static void write_file(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode, const char *data,
                       size_t size, G_GNUC_UNUSED off_t offset, struct fuse_file_info *info)
{
	struct handle *handle = handle_of(info);
	g_autofree char *text = g_strndup(data, size);
	g_autoptr(GError) error = NULL;

	handle_write(handle, remote_of(request), text, &error);
	if (error)
		reply_with(request, handle->node, error);
	else
		fuse_reply_write(request, size);
}

static void flush_file(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode,
                       struct fuse_file_info *info)
{
	struct handle *handle = handle_of(info);
	g_autoptr(GError) error = NULL;

	handle_flush(handle, remote_of(request), &error);
	reply_with(request, handle->node, error);
}

static void release_node(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t inode,
                         struct fuse_file_info *info)
{
	struct filesystem *filesystem = filesystem_of(request);
	struct handle *handle = handle_of(info);
	g_autoptr(GError) error = NULL;

	handle_release(handle, &filesystem->remote, &error);
	filesystem->pipe.readers -= handle->node.file->is_pipe;
	reply_with(request, handle->node, error);
	g_hash_table_remove(filesystem->handles, handle);
}

static void refuse_to_create(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t parent,
                             G_GNUC_UNUSED const char *name, G_GNUC_UNUSED mode_t mode,
                             G_GNUC_UNUSED struct fuse_file_info *info)
{
	fuse_reply_err(request, EACCES);
}

static void refuse_to_remove(fuse_req_t request, G_GNUC_UNUSED fuse_ino_t parent,
                             G_GNUC_UNUSED const char *name)
{
	fuse_reply_err(request, EPERM);
}

const struct fuse_lowlevel_ops filesystem_operations = {
	.lookup = look_up,
	.getattr = get_attributes,
	.setattr = set_attributes,
	.open = open_node,
	.opendir = open_node,
	.read = read_node,
	.readdir = read_node,
	.write = write_file,
	.flush = flush_file,
	.release = release_node,
	.releasedir = release_node,
	.create = refuse_to_create,
	.unlink = refuse_to_remove,
	.rmdir = refuse_to_remove,
};
