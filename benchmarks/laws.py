"""Both GESR presets and Operon on laws and measured tables, at ten seconds a problem."""

from doc_tables import DOCS, publish
from law_report import failures, measured_table, plot, suite_table
from law_runs import Job, command_line, results_of, within_time_limit
from protocol import FILE_SUITES, SYNTHETIC_SUITES, names_in

SOLVERS = ("default", "operon", "paper")
MEASURED_SEEDS = 3


def main() -> None:
    parser = command_line(__doc__, seed=2026)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--suites", nargs="+", choices=SYNTHETIC_SUITES + FILE_SUITES)
    options = parser.parse_args()
    suites = options.suites or SYNTHETIC_SUITES + (FILE_SUITES if options.data else ())
    if not options.data and set(suites) & set(FILE_SUITES):
        parser.error(f"{', '.join(FILE_SUITES)} need --data")
    # The solvers take turns, so that a slow spell of the machine falls on all of them.
    jobs = (
        Job(solver, suite, name, options.seed + repeat)
        for suite in suites
        for name in names_in(suite)
        for repeat in range(MEASURED_SEEDS if suite == "measured" else 1)
        for solver in options.solvers
    )
    path = options.results / "laws.jsonl"
    results = results_of(within_time_limit, jobs, path, options.data, options.workers)
    laws, measured = (results[(results.suite == "measured") == flag] for flag in (False, True))
    if len(laws):
        publish("laws", suite_table(laws), options.write_docs)
        plot(laws, (DOCS / "images" if options.write_docs else options.results) / "laws.png")
    if len(laws) and "default" in options.solvers:
        publish("failures", failures(laws[laws.solver == "default"]), options.write_docs)
    if len(measured):
        publish("measured", measured_table(measured), options.write_docs)


if __name__ == "__main__":
    main()
