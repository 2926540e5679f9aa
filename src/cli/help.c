#include "cli/help.h"

#include <unistd.h>

enum {
	HELP_COLUMN = 28,
	LINE_WIDTH = 80,
};

void print_overview(FILE *out, const struct command *const *commands)
{
	fputs("Usage: probewire [OPTIONS] [--] PROGRAM [ARGS]\n"
	      "       probewire COMMAND [OPTIONS] ...\n\n"
	      "Traces the functions of a program. The first form records a run, with the\n"
	      "options of 'record', and prints where the time went.\n\nCommands:\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		if ((*command)->name)
			fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
	fprintf(out,
	        "\nExamples:\n%s\n"
	        "'probewire COMMAND --help' lists a command's options, and --version gives the\n"
	        "version. The manual starts at 'man probewire'.\n",
	        bare_command.examples);
}

/* Starts at `column`. Its lines begin at HELP_COLUMN. */
static void print_wrapped(const char *text, int column)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	for (char **word = words; *word; word++) {
		int room = word == words ? HELP_COLUMN - 1 : LINE_WIDTH - (int)strlen(*word);

		if (column >= room) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", MAX(HELP_COLUMN - column, 1), "", *word);
	}
	putchar('\n');
}

static void print_option(const struct option_spec *spec)
{
	int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

	column += printf("--%s%s%s", spec->name, spec->value ? " " : "", spec->value ?: "");
	print_wrapped(spec->help, column);
}

void print_help(const struct command *command, const struct option_spec *specs)
{
	printf("Usage: probewire %s%s[OPTIONS] %s\n\n%s.\n\nOptions:\n", command->name ?: "",
	       command->name ? " " : "", command->operands, command->summary);
	for (; specs->name; specs++)
		if (specs->help)
			print_option(specs);
	printf("\nExamples:\n%s", command->examples);
}

void print_overview_as_json(const struct command *const *commands)
{
	static const struct heading headings[] = {
		{ .key = "name" },     { .key = "operands" },     { .key = "summary" },
		{ .key = "examples" }, { .key = "runs_program" },
	};
	AUTO(output) out = output_new(STDOUT_FILENO);
	AUTO(document) document = document_new(out, FORMAT_JSON);

	document_fact(document, "version", NULL, TEXT_CELL(PROBEWIRE_VERSION));
	document_table(document, "commands", headings, G_N_ELEMENTS(headings));
	for (; *commands; commands++) {
		const struct command *command = *commands;

		document_row(document, (struct cell[]){ TEXT_CELL(command->name),
		                                        TEXT_CELL(command->operands),
		                                        TEXT_CELL(command->summary),
		                                        TEXT_CELL(command->examples),
		                                        FLAG_CELL(command->runs_program) });
	}
	document_finish(document, NULL);
}

void print_help_as_json(const struct option_spec *specs)
{
	static const struct heading headings[] = {
		{ .key = "name" }, { .key = "letter" },    { .key = "value" },
		{ .key = "help" }, { .key = "is_choice" }, { .key = "repeats" },
	};
	AUTO(output) out = output_new(STDOUT_FILENO);
	AUTO(document) document = document_new(out, FORMAT_JSON);

	document_table(document, "options", headings, G_N_ELEMENTS(headings));
	for (const struct option_spec *spec = specs; spec->name; spec++) {
		char letter[] = { spec->letter, 0 };

		if (spec->help)
			document_row(document,
			             (struct cell[]){ TEXT_CELL(spec->name),
			                              TEXT_CELL(spec->letter ? letter : NULL),
			                              TEXT_CELL(spec->value), TEXT_CELL(spec->help),
			                              FLAG_CELL(spec->kind == OPTION_CHOICE),
			                              FLAG_CELL(spec->kind == OPTION_LIST) });
	}
	document_finish(document, NULL);
}
