import type { Report } from "./data";
import { Table } from "./table";
import { bytes, duration, percent } from "./units";

export function Programs({ report: { programs, cpu } }: { report: Report }) {
  if (programs.every((program) => program.remainder)) return null;
  const rows = programs.map((program) => {
    const share = cpu.seconds ? Math.min(1, program.cpu_seconds / cpu.seconds) : 0;
    return [
      <span key="name" class={program.remainder ? "muted" : ""}>
        {program.name}
      </span>,
      duration(program.cpu_seconds),
      <span key="share" class="meter" style={{ "--share": `${100 * share}%` }}>
        {percent(share)}
      </span>,
      program.peak_bytes === null ? "" : bytes(program.peak_bytes),
      program.processes?.toLocaleString("en-US"),
    ];
  });
  return (
    <section class="card" aria-labelledby="programs-heading">
      <h2 id="programs-heading">Top programs</h2>
      <Table label="Top programs" rows={[["program", "CPU time", "share", "largest process", "processes"], ...rows]} />
    </section>
  );
}
