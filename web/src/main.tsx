import { render } from "preact";
import { ComparisonPage } from "./comparison_page";
import type { ComparisonData, JobData } from "./data";
import { JobPage } from "./job_page";

const data: JobData | ComparisonData = JSON.parse(document.getElementById("data")?.textContent ?? "");
const root = document.body.appendChild(document.createElement("div"));
render(data.kind === "job" ? <JobPage data={data} /> : <ComparisonPage data={data} />, root);
