export const REPORT_DEFAULTS = { badPerMetric: 20, catastrophicMin: 5 };

/** What `bench` calls the report, in its output folder. */
export const REPORT_FILE = "report.html";

/** What tells a report of ours from another file of that name. */
export const REPORT_MARK = '<meta name="generator" content="uieval">';
