import { useState } from "preact/hooks";
import type { Figure, JobData, PastRun, Report, RunFigures } from "./data";
import { Table } from "./table";
import { bytes, date, duration, IN_UNIT, number, percent } from "./units";

interface Statistic<Source> {
  name: string;
  help: string;
  /** Its path in the report, by which a lower bound is listed. */
  path?: string;
  pick: (source: Source) => Figure;
  format: (value: number) => string;
}

const WITH_HISTORY: Statistic<RunFigures>[] = [
  {
    name: "Duration",
    help: "From start to exit, less any time that the machine slept.",
    pick: (run) => run.duration_s,
    format: duration,
  },
  {
    name: "Mean CPU",
    help: "The CPU time of the job's processes, over its duration.",
    path: "cpu.seconds",
    pick: (run) => run.cpu.mean_cores,
    format: IN_UNIT.cores,
  },
  {
    name: "Peak CPU (½ s)",
    help: "The busiest half second or more. The chart may show shorter bursts.",
    path: "cpu.peak_cores",
    pick: (run) => run.cpu.peak_cores,
    format: IN_UNIT.cores,
  },
  {
    name: "Mean memory",
    help: "Resident memory, with shared pages counted once and no page cache.",
    pick: (run) => run.memory.mean_bytes,
    format: bytes,
  },
  {
    name: "Peak memory",
    help: "The highest sample, or spike that the kernel noted between samples.",
    path: "memory.peak_bytes",
    pick: (run) => run.memory.peak_bytes,
    format: bytes,
  },
  {
    name: "GPU usage",
    help: "The share of the time in which a kernel ran, averaged over the job's GPUs.",
    pick: (run) => run.gpu.utilization,
    format: percent,
  },
  {
    name: "Peak GPU memory",
    help: "On the fullest of the GPUs that it used.",
    pick: (run) => run.gpu.device_peak_bytes,
    format: bytes,
  },
];

const TOTALS: Statistic<Report>[] = [
  {
    name: "Disk read",
    help: "From storage; reads served by the page cache are free.",
    path: "disk.read_bytes",
    pick: (run) => run.disk.read_bytes,
    format: bytes,
  },
  {
    name: "Disk write",
    help: "Counted on entering the page cache.",
    path: "disk.write_bytes",
    pick: (run) => run.disk.write_bytes,
    format: bytes,
  },
  {
    name: "Network in",
    help: "Of the whole host or container, not only the job.",
    pick: (run) => run.network.received_bytes,
    format: bytes,
  },
  {
    name: "Network out",
    help: "Of the whole host or container, not only the job.",
    pick: (run) => run.network.sent_bytes,
    format: bytes,
  },
  {
    name: "GPU energy",
    help: "Of the whole cards, by their own meters.",
    path: "gpu.energy_joules",
    pick: (run) => run.gpu?.energy_joules ?? null,
    format: (joules) => `${number(joules / 3.6e6)} kWh`,
  },
];

/** A bar for each run, ending with this one. Those that did not succeed are pale. */
function Trend({ runs, statistic }: { runs: PastRun[]; statistic: Statistic<RunFigures> }) {
  const top = Math.max(...runs.map((run) => statistic.pick(run) ?? 0)) || 1;
  const label = (run: PastRun, value: Figure) =>
    `${run.started_at ? date(run.started_at) : run.id.slice(0, 8)}: ${value === null ? "not known" : statistic.format(value)}`;
  return (
    <span
      class="trend"
      role="img"
      aria-label={runs
        .map((run) => statistic.pick(run))
        .map((value) => (value === null ? "not known" : statistic.format(value)))
        .join(", ")}
    >
      {runs.map((run) => {
        const value = statistic.pick(run);
        const height = value === null ? 0 : `max(1px, ${(100 * value) / top}%)`;
        return <i key={run.id} class={run.succeeded ? "" : "failed"} style={{ height }} title={label(run, value)} />;
      })}
    </span>
  );
}

export function Usage({ data: { report, trend } }: { data: JobData }) {
  const [explained, setExplained] = useState(false);
  const { usual, runs } = report.history;
  const current = trend.at(-1);
  const firstCells = <Source,>(statistic: Statistic<Source>, source: Source) => {
    const value = statistic.pick(source);
    if (value === null) return null;
    const shown = statistic.format(value);
    const bound = statistic.path && report.lower_bounds[statistic.path] && !shown.startsWith("<");
    return [
      <span key="name" title={statistic.help}>
        {statistic.name}
        {explained && <small>{statistic.help}</small>}
      </span>,
      `${bound ? "≥ " : ""}${shown}`,
    ];
  };
  const heading = [
    "figure",
    "this run",
    ...(usual ? [runs.length === 1 ? "last run" : `median of last ${runs.length}`] : []),
    ...(trend.length > 1 ? [`${trend.length} runs`] : []),
  ];
  const withHistory = WITH_HISTORY.map((statistic) => {
    const cells = current && firstCells(statistic, current);
    const before = usual && statistic.pick(usual);
    return (
      cells && [
        ...cells,
        ...(usual ? [before === null ? "" : statistic.format(before)] : []),
        ...(trend.length > 1 ? [<Trend key="trend" runs={trend} statistic={statistic} />] : []),
      ]
    );
  });
  const totals = TOTALS.map((statistic) => firstCells(statistic, report)?.concat(heading.slice(2).fill("")));
  return (
    <section class="card usage" aria-labelledby="usage-heading">
      <header>
        <h2 id="usage-heading">Usage</h2>
        <button
          type="button"
          class="link screen-only"
          aria-pressed={explained}
          onClick={() => setExplained(!explained)}
        >
          How it is measured
        </button>
      </header>
      <Table label="Usage" rows={[heading, ...[...withHistory, ...totals].flatMap((row) => (row ? [row] : []))]} />
    </section>
  );
}
