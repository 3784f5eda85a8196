// Shades each run's energy window behind the power chart, and names it above.

import { plotWidth } from "./chart.js";
import { $, element, numberOf } from "./common.js";
import { about } from "./runs.js";

const NAME_PIXELS = 56;
const DIGIT_PIXELS = 7;

export function drawRegions({ start, end }, all, progress, { run: chosen, stretch, unread }) {
  const runs = all.filter((run) => run.end >= start && run.start <= end).sort((a, b) => a.start - b.start);
  if (progress?.state === "running" && progress.phase === "load" && !runs.some((run) => run.run === progress.run)) {
    const since = progress.phase_started_ns / 1e6;
    if (since < end) runs.push({ ...progress, kind: "measured", status: "running", start: since, end });
  }
  const width = plotWidth($("chart"));
  const pixels = (time) => ((Math.min(Math.max(time, start), end) - start) / (end - start)) * width;
  const placed = (node, { start, end }) => {
    Object.assign(node.style, { left: `${pixels(start)}px`, width: `${pixels(end) - pixels(start)}px` });
    return node;
  };
  const taken = {}; // by status, so that a failure is never hidden among thousands of good runs
  const regions = runs.flatMap((run, index) => {
    const left = pixels(run.start);
    if (left < taken[run.status] + 3 && run.run !== chosen) return [];
    taken[run.status] = left;
    const region = placed(element("div", run.run === chosen ? "region chosen" : "region"), run);
    const room = pixels(runs[index + 1]?.start ?? end) - left;
    const name = run.name.replaceAll("-", "\u2011"); // a hyphen at which no line breaks
    const repeat = run.repeat ? element("small", "quiet", ` repeat\u00a0${run.repeat}`) : "";
    if (room > NAME_PIXELS) region.append(element("span", "", name, repeat));
    else if (room > DIGIT_PIXELS * (numberOf(run.run).length + 1))
      region.append(element("span", "number", numberOf(run.run)));
    Object.assign(region.dataset, { run: run.run, status: run.status });
    region.title = [run.name, about(run), run.reason].filter(Boolean).join("\n");
    region.style.setProperty("--room", `${room}px`);
    return [region];
  });
  if (stretch?.end > start && stretch.start < end) regions.push(placed(element("div", "band"), stretch));
  if (unread > start) regions.push(placed(element("div", "unread quiet", "not read yet"), { start, end: unread }));
  $("regions").replaceChildren(...regions);
}
