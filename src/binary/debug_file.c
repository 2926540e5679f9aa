#include "binary/debug_file.h"

#include <elfutils/debuginfod.h>
#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>

#include "base/fd.h"
#include "base/on_demand.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum {
	MAX_UNPACKED_SIZE = 256 << 20
};

static bool has_build_id(const struct image *image, const char *id)
{
	const void *bytes;
	/* The files that dwz writes have no program headers, so theirs is only in a section. */
	ssize_t size = image->segments->len ? 0 : dwelf_elf_gnu_build_id(image->elf, &bytes);
	g_autofree char *in_section = size > 0 ? build_id_text(bytes_of(bytes, size)) : NULL;

	return g_str_equal(in_section ?: image->build_id, id);
}

/* Without a build id, only the checksum in the debug link ties the two files together. */
static struct image *open_if_matching(const char *id, const char *path, uint32_t crc)
{
	AUTO(image) debug = image_open(path, path, IMAGE_MAPPED, NULL);

	if (!debug || !has_build_id(debug, id))
		return NULL;

	gsize size;
	const uint8_t *data = g_bytes_get_data(debug->contents, &size);

	if (!*id && lzma_crc32(data, size, 0) != crc)
		return NULL;
	return g_steal_pointer(&debug);
}

static struct image *find_by_build_id(const char *id)
{
	if (!*id)
		return NULL;

	g_autofree char *path = g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);

	return open_if_matching(id, path, 0);
}

static struct image *find_by_link(const struct image *image)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug" }, { DEBUG_ROOT, "" } };
	GElf_Word crc;
	const char *name = dwelf_elf_gnu_debuglink(image->elf, &crc);

	if (!name)
		return NULL;

	g_autofree char *real = realpath(image->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: image->path);
	struct image *debug = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(places) && !debug; i++) {
		g_autofree char *path =
			g_build_filename(places[i][0], folder, places[i][1], name, NULL);

		if (g_strcmp0(path, real) != 0)
			debug = open_if_matching(image->build_id, path, crc);
	}
	return debug;
}

/* Loaded on demand: with libcurl it brings thirty libraries that most runs have no use for. */
static struct image *find_by_server(const char *id)
{
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!servers || !servers[strspn(servers, " ")] || !*id)
		return NULL;

	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	debuginfod_client *client = library ? LOOK_UP(library, debuginfod_begin)() : NULL;

	if (!client)
		return NULL;

	g_autofree char *path = NULL;
	AUTO_FD int fd = LOOK_UP(library, debuginfod_find_debuginfo)(
		client, (const unsigned char *)id, 0, &path);

	LOOK_UP(library, debuginfod_end)(client);
	return fd < 0 ? NULL : open_if_matching(id, path, 0);
}

struct image *debug_file_find(const struct image *image)
{
	return find_by_build_id(image->build_id) ?: find_by_link(image) ?: find_by_server(image->build_id);
}

struct image *debug_file_find_shared(const struct image *image, const char *name, struct bytes id)
{
	g_autofree char *text = build_id_text(id);
	g_autofree char *real = realpath(image->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: image->path);
	g_autofree char *path = g_build_filename(*name == '/' ? "/" : folder, name, NULL);

	return find_by_build_id(text) ?: open_if_matching(text, path, 0) ?: find_by_server(text);
}

struct image *debug_file_unpack(const struct image *image)
{
	Elf_Data *packed = elf_rawdata(image_section(image, ".gnu_debugdata"), NULL);

	if (!packed || !packed->d_buf)
		return NULL;

	lzma_ret result = LZMA_BUF_ERROR;

	for (size_t room = 8 * packed->d_size + 1;
	     result == LZMA_BUF_ERROR && room <= MAX_UNPACKED_SIZE; room *= 4) {
		g_autofree uint8_t *data = g_malloc(room);
		uint64_t memory_limit = MAX_UNPACKED_SIZE;
		size_t consumed = 0, size = 0;

		result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &consumed,
		                                   packed->d_size, data, &size, room);
		if (result == LZMA_OK)
			return image_new(g_bytes_new_take(g_steal_pointer(&data), size),
			                 image->path, NULL);
	}
	return NULL;
}
