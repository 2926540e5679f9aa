/* empty.c - does nothing, which leaves a tracer's fixed cost. */
int main(void)
{
	return 0;
}
