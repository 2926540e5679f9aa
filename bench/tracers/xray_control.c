/* Linked into a workload: XRay's flight data recorder starts and writes only when it is told to. */

/* XRay's headers are C++ only. */
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *options);
int __xray_patch(void);
int __xray_log_finalize(void);
int __xray_log_flushLog(void);

__attribute__((constructor, xray_never_instrument)) static void start(void)
{
	__xray_log_select_mode("xray-fdr");
	__xray_log_init_mode("xray-fdr", "func_duration_threshold_us=0:grace_period_ms=0:"
	                                 "buffer_size=1048576:buffer_max=512");
	__xray_patch();
}

__attribute__((destructor, xray_never_instrument)) static void finish(void)
{
	__xray_log_finalize();
	__xray_log_flushLog();
}
