import { useMemo } from "preact/hooks";
import type { Phase } from "./data";
import { colorVariable } from "./theme";
import { TimeLayer } from "./time_layer";
import { bytes, duration, IN_UNIT, percent } from "./units";
import { across, type View } from "./view";

const LANE_PIXELS = 22;
/** Hundreds of phases side by side get thin lanes rather than a page of their own. */
const TALLEST_PIXELS = 260;

function describe(phase: Phase): string {
  const moved = (phase.read_bytes ?? 0) + (phase.write_bytes ?? 0);
  const parts = [
    `${duration(phase.duration_s)} (${percent(phase.share)})`,
    phase.cpu_seconds !== null && phase.duration_s > 0 && IN_UNIT.cores(phase.cpu_seconds / phase.duration_s),
    phase.peak_bytes !== null && `peak ${bytes(phase.peak_bytes)}`,
    moved > 0 && `${bytes(moved)} of disk I/O`,
    phase.bytes !== null && `${bytes(phase.bytes)} moved`,
    Boolean(phase.exit_code) && `exit code ${phase.exit_code}`,
    !phase.ended && "never ended",
  ];
  return parts.filter(Boolean).join(", ");
}

interface Props {
  title: string;
  phases: Phase[];
  view: View;
  /** Names in order, which gives each its colour. */
  names: string[];
}

export function PhaseTimeline({ title, phases, view, names }: Props) {
  const lanes = 1 + Math.max(...phases.map((phase) => phase.lane));
  const pitch = Math.min(LANE_PIXELS, TALLEST_PIXELS / lanes);
  const { span, cursor } = view;
  const bars = useMemo(
    () =>
      phases
        .filter((phase) => phase.from_s <= span[1] && phase.from_s + phase.duration_s >= span[0])
        .map((phase) => {
          const left = across(span, phase.from_s);
          const style = {
            left,
            width: `calc(${across(span, phase.from_s + phase.duration_s)} - ${left})`,
            top: phase.lane * pitch,
            height: Math.max(1, pitch - 2),
            "--ink": `var(${phase.exit_code ? "--critical" : colorVariable(names.indexOf(phase.name))})`,
          };
          return (
            <div key={phase} class="phase" style={style}>
              {pitch >= 16 && <span>{phase.name}</span>}
            </div>
          );
        }),
    [phases, span, pitch, names],
  );
  const current = phases
    .filter((phase) => cursor !== null && cursor >= phase.from_s && cursor <= phase.from_s + phase.duration_s)
    .slice(0, 4);
  return (
    <figure class="chart phases">
      <figcaption>
        <h3>{title}</h3>
      </figcaption>
      <div class="canvas lanes" style={{ height: lanes * pitch }}>
        <TimeLayer
          view={view}
          label={`${title} over time`}
          reading={current.map((phase) => `${phase.name}: ${describe(phase)}`).join("; ") || "No phase"}
        >
          {bars}
        </TimeLayer>
      </div>
      <ul class="legend screen-only">
        {current.length === 0 && <li>Point at a phase for its figures.</li>}
        {current.reverse().map((phase) => (
          <li key={phase}>
            <b>{phase.name}</b> {describe(phase)}
          </li>
        ))}
      </ul>
    </figure>
  );
}
