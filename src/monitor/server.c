#include "monitor/server.h"

#include <microhttpd.h>
#include <netdb.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/message.h"
#include "base/on_demand.h"
#include "monitor/metrics.h"

#define HTTP(name) LOOK_UP(server->library, MHD_##name)

enum {
	MAX_CONNECTIONS = 256,
	IDLE_TIMEOUT_S = 30,
};

struct server {
	void *library;
	struct MHD_Daemon *daemon;
	struct board *board;
};

static struct addrinfo *resolve(const char *address, GError **error)
{
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	g_autofree char *host = g_strndup(address, colon ? colon - address : 0);
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;

	if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, NULL, NULL)) {
		fail(error, ERROR_USAGE,
		     "--listen: '%s' is not [ADDRESS:]PORT, as in 9464 or 0.0.0.0:9464", address);
		return NULL;
	}
	g_strstrip(g_strdelimit(host, "[]", ' '));

	int problem = getaddrinfo(*host ? host : "127.0.0.1", port, &hints, &found);
	if (problem)
		fail(error, ERROR_USAGE, "--listen: cannot find %s: %s", host,
		     gai_strerror(problem));
	return problem ? NULL : found;
}

static int listen_at(const char *address, GError **error)
{
	struct addrinfo *found = resolve(address, error);

	if (!found)
		return -1;

	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, SOMAXCONN)) {
		fail_errno(error, "cannot listen on %s", address);
		fd_clear(&fd);
	}
	freeaddrinfo(found);
	return fd;
}

static void announce(int listener)
{
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getsockname(listener, (struct sockaddr *)&address, &size);
	getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
	            NI_NUMERICHOST | NI_NUMERICSERV);

	bool needs_brackets = address.ss_family == AF_INET6;
	say("serving http://%s%s%s:%s/metrics", needs_brackets ? "[" : "", host,
	    needs_brackets ? "]" : "", port);
}

static enum MHD_Result reply(const struct server *server, struct MHD_Connection *connection,
                             unsigned status, const char *text)
{
	struct MHD_Response *response = HTTP(create_response_from_buffer)(
		strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	HTTP(add_response_header)(response, MHD_HTTP_HEADER_CONTENT_TYPE, METRICS_CONTENT_TYPE);
	HTTP(add_response_header)(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

	enum MHD_Result result = HTTP(queue_response)(connection, status, response);
	HTTP(destroy_response)(response);
	return result;
}

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
	const struct server *server = data;

	(void)version, (void)upload, (void)upload_size, (void)state;
	if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
		return reply(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
	if (!g_str_equal(path, "/metrics"))
		return reply(server, connection, MHD_HTTP_NOT_FOUND, "See /metrics.\n");

	AUTO(snapshot) snapshot = board_read(server->board);
	if (!snapshot)
		return reply(server, connection, MHD_HTTP_INTERNAL_SERVER_ERROR,
		             "The program wrote over probewire's histograms.\n");

	g_autoptr(GString) metrics = format_metrics(snapshot);
	return reply(server, connection, MHD_HTTP_OK, metrics->str);
}

struct server *server_start(const char *address, struct board *board, GError **error)
{
	g_autofree struct server *server = g_new(struct server, 1);

	*server = (struct server){ .library = dlopen("libmicrohttpd.so.12", RTLD_LAZY),
		                   .board = board };
	if (!server->library) {
		fail(error, ERROR_FAILED, "--listen needs libmicrohttpd; install it (%s)",
		     dlerror());
		return NULL;
	}

	int listener = listen_at(address, error);
	if (listener < 0)
		return NULL;
	server->daemon = HTTP(start_daemon)(
		MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, server,
		MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S, MHD_OPTION_END);
	if (!server->daemon) {
		fail_errno(error, "cannot serve on %s", address);
		return NULL;
	}
	announce(listener);
	return g_steal_pointer(&server);
}

void server_stop(struct server *server)
{
	HTTP(stop_daemon)(server->daemon);
	g_free(server);
}
