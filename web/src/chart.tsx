import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Canvas, createCanvas, hasOneHostLine } from "./canvas";
import type { Figure, RunEvent } from "./data";
import { type Chart, indexAt, type Line, summarize } from "./plot";
import { colorVariable, THEME_CHANGED } from "./theme";
import { TimeLayer } from "./time_layer";
import { IN_UNIT, moment } from "./units";
import type { View } from "./view";

interface Props {
  chart: Chart;
  times: number[];
  view: View;
  events: RunEvent[];
}

/** A job's own metric has a value only now and then, so the cursor reads the last one. */
function placeOf(line: Line, times: number[], time: number): number {
  let index = Math.max(1, indexAt(times, time));
  while (line.sparse && index > 1 && (line.mean[index] ?? null) === null) index--;
  return index;
}

export function ChartView({ chart, times, view, events }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const canvas = useRef<Canvas>();
  const span = useRef(view.span);
  span.current = view.span;
  const [hidden, setHidden] = useState<string[]>([]);
  const grey = hasOneHostLine(chart);
  useLayoutEffect(() => {
    if (!holder.current) return;
    const lines = chart.lines.filter((line) => !hidden.includes(line.label));
    const limits = chart.limits.filter((limit) => !hidden.includes(limit.label));
    const created = createCanvas(holder.current, { ...chart, lines, limits }, times, span.current, grey);
    canvas.current = created;
    addEventListener(THEME_CHANGED, created.redraw);
    return () => {
      removeEventListener(THEME_CHANGED, created.redraw);
      created.destroy();
    };
  }, [chart, times, hidden, grey]);
  useLayoutEffect(() => canvas.current?.show(view.span), [view.span]);

  const summaries = useMemo(
    () => chart.lines.map((line) => summarize(times, line, ...view.span)),
    [chart, times, view.span],
  );
  const inUnit = IN_UNIT[chart.unit];
  const tell = (mean: Figure, peak: Figure) => {
    if (mean === null) return peak === null ? "no reading" : `peak ${inUnit(peak)}`;
    return peak === null || inUnit(peak) === inUnit(mean)
      ? inUnit(mean)
      : `${view.cursor === null ? "mean " : ""}${inUnit(mean)}, peak ${inUnit(peak)}`;
  };
  const { cursor } = view;
  const readings = chart.lines.map((line, order) => {
    if (cursor === null) return tell(summaries[order]?.mean ?? null, summaries[order]?.peak ?? null);
    const index = placeOf(line, times, cursor);
    return tell(line.mean[index] ?? null, line.high[index] ?? null);
  });
  const when = cursor === null ? "" : `at ${moment(cursor, (view.span[1] - view.span[0]) / 500)}`;
  const entry = (label: string, dashed: boolean, color: string, reading?: string) => (
    <li key={label + color}>
      <button
        type="button"
        aria-pressed={!hidden.includes(label)}
        title={`Show or hide ${label}`}
        onClick={() =>
          setHidden(hidden.includes(label) ? hidden.filter((other) => other !== label) : [...hidden, label])
        }
      >
        <i class={dashed ? "dashed" : ""} style={{ color: `var(${color})` }} />
        {label !== chart.title && label} <b>{reading}</b>
      </button>
    </li>
  );

  return (
    <figure class="chart" id={`chart-${encodeURIComponent(chart.id)}`}>
      <figcaption>
        <h3>{chart.title}</h3>
        <span class="when">{when}</span>
        <details class="screen-only">
          <summary>How it is measured</summary>
          {chart.help.map(({ line, text }) => (
            <p key={line + text}>
              {line && <b>{line}: </b>}
              {text}
            </p>
          ))}
        </details>
      </figcaption>
      <div class="canvas">
        <div class="drawing" ref={holder} />
        <TimeLayer
          view={view}
          events={events}
          label={`${chart.title} over time`}
          reading={`${when} ${chart.lines.map((line, order) => `${line.label} ${readings[order]}`).join("; ")}`}
        />
      </div>
      <ul class="legend">
        {chart.lines.map((line, order) => {
          const host = line.role === "host";
          return entry(line.label, host && !grey, host && grey ? "--host" : colorVariable(line.color), readings[order]);
        })}
        {chart.limits.map((limit) => entry(limit.label, true, "--limit", inUnit(limit.value)))}
      </ul>
    </figure>
  );
}
