import { categoryAxis, Plot, upTo, valueAxis } from "../chart";
import type { JobSeconds } from "../data";
import { card, type Child, h, muted, note } from "../dom";
import { amount, unitFor } from "../format";
import { largest } from "../lists";
import { table } from "../table";
import { causeColor, causeTable, jobLink, type OpenJob } from "./job_story";
import type { Run } from "./run";
import { runFigure } from "./run_figure";

/** A chart for each run, all on one scale. */
export function waitFigures(runs: Run[]): Child {
  const most = largest(runs.flatMap(({ data }) => data.account.bySize.map(({ seconds, jobs }) => seconds / jobs)));
  return runs.map((run) => waitFigure(run, most));
}

function waitFigure(run: Run, most: number): HTMLElement | false {
  const {
    account: { all, bySize },
    causes,
  } = run.data;
  const rows = bySize.length > 1 ? [all, ...bySize] : bySize;
  const unit = unitFor(most, "s");
  const series = causes.flatMap(({ name }, cause) =>
    all.byCause[cause] === 0
      ? []
      : [
          {
            type: "bar" as const,
            name,
            stack: "all",
            color: causeColor(run, cause),
            barMaxWidth: 22,
            data: rows.map((row) => ({
              value: row.byCause[cause] / row.jobs / unit.size,
              tip: () => [h("b", {}, name), `${row.name}: ${amount(row.byCause[cause] / row.jobs, "s")} a job`],
            })),
          },
        ],
  );
  const yAxis = categoryAxis(
    "y",
    "",
    rows.map(({ name }) => name),
  );
  const plot = new Plot(
    { xAxis: valueAxis("x", "", unit, upTo(most / unit.size)), yAxis, series },
    `Mean wait by size and cause: ${run.label}`,
    28 * rows.length + 50,
  );
  return (
    all.seconds > 0 &&
    runFigure(
      plot,
      series.map(({ name, color }) => ({ name, color })),
      () => `The measured jobs of ${run.name}`,
    )
  );
}

export function waitAccount(run: Run, open: OpenJob): HTMLElement {
  const { summary, all, longest, blockers } = run.data.account;
  const perJob = new Map(all.byCause.map((seconds, cause) => [cause, seconds / all.jobs]));
  const jobTable = (entries: JobSeconds[], title: string, measure: string): Child =>
    entries.length > 0 &&
    table(entries, [
      { title, show: ({ job }) => [jobLink(run, job, open), !run.data.jobs.measured[job] && muted(" (not measured)")] },
      { title: "Request", show: ({ job }) => run.data.jobs.request[job], isNumber: true },
      { title: measure, show: ({ seconds }) => amount(seconds, "s"), isNumber: true },
    ]);
  return card(
    `Where waiting time went: ${run.label}`,
    all.seconds > 0 && note(summary),
    causeTable(run, perJob, "Per job", all.seconds / all.jobs),
    jobTable(longest, "Waited longest", "Wait"),
    jobTable(blockers, "Held others back most", "Their waits"),
  );
}
