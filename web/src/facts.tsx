import type { Figure, JobData, Report } from "./data";
import { bytes, usd } from "./units";

type Fact = [name: string, value: string | null | undefined | false];

const known = (value: Figure, format: (value: number) => string) => value !== null && format(value);

function describeGpus(gpu: NonNullable<Report["gpu"]>): string {
  const counts = new Map<string, number>();
  for (const { name, memory_total_bytes: size } of gpu.per_device) {
    const kind = `${name ?? "GPU"}${size === null ? "" : `, ${bytes(size)}`}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return [...counts].map(([kind, count]) => `${count} × ${kind}`).join("; ");
}

function FactList({ title, facts }: { title: string; facts: Fact[] }) {
  const shown = facts.filter(([, value]) => value);
  if (shown.length === 0) return null;
  return (
    <section class="card" aria-label={title}>
      <h2>{title}</h2>
      <dl class="facts">
        {shown.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Facts({ data: { report, words } }: { data: JobData }) {
  const { server, cloud, cost, gpu } = report;
  return (
    <div class="stack">
      <FactList
        title="Server"
        facts={[
          ["Host", server.hostname],
          ["System", [server.os, server.architecture].filter(Boolean).join(", ")],
          ["Tenancy", words.tenancy],
          ["vCPUs", known(server.vcpus, (count) => [count, server.cpu_model].filter(Boolean).join(" × "))],
          ["Memory", known(server.memory_bytes, bytes)],
          ["Storage", known(server.storage_bytes, bytes)],
          ["GPUs", gpu && describeGpus(gpu)],
        ]}
      />
      <FactList
        title={cloud ? "Cloud" : "Cost"}
        facts={[
          ["Vendor", cloud?.vendor],
          ["Region", cloud?.region],
          ["Instance", cloud?.instance_type && `${cloud.instance_type}${cloud.spot ? ", spot" : ""}`],
          ["Price", cost && `${usd(cost.usd_per_hour)} an hour`],
          ["This run", cost && known(cost.usd, usd)],
        ]}
      />
    </div>
  );
}
