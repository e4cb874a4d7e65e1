import { ValidationError } from "../../base/errors.ts";
import { agreementContent } from "../../report/agreement-section.ts";
import { block, type Content, notices, type Tab, tabsIfSeveral } from "../../report/parts.ts";
import { catchRefusal, type SectionContext } from "../../report/section.ts";
import type { Source } from "../../stats/agree/source.ts";
import { combineById, hasSeveralJudges, PANEL, panelVerdicts } from "../summary/by-id.ts";
import { type LoadedJudge, runFormat } from "../summary/item.ts";
import { judgeRatings } from "../summary/ratings.ts";
import { fieldView } from "../summary/scores.ts";

/**
 * Shows, for each field, how well a panel's judges agree with each other and how well numbers correlate with their
 * labels. Choices and label sets are compared with their labels in the overview instead.
 */
export function agreementBlock(run: LoadedJudge, { key, details, seed, cluster }: SectionContext): Content {
  const format = runFormat(run.items);
  const isPanel = hasSeveralJudges(run.items);
  const verdicts = isPanel ? panelVerdicts(run.items) : combineById(run.items);
  if (!verdicts || verdicts.length < 2) return null;
  const callsById = new Map(verdicts.map((verdict) => [verdict.id, verdict.calls ?? [verdict]]));
  const opener = (id: string, intro: Content) => details.opener(id, callsById.get(id)!, intro);
  const clusters = cluster === undefined ? undefined : verdicts.map((verdict) => verdict.cluster);

  const fields = format?.fields ?? [{ name: null, type: undefined }];
  const panels = fields.flatMap(({ name, type }, index): Tab[] => {
    const labels = type?.kind === "number" ? verdicts.map(fieldView(format!, index).labelOf) : [];
    const hasLabels = labels.some((label) => label !== null);
    const hasAlpha = isPanel && type?.kind !== "labels";
    if (!hasLabels && !hasAlpha) return [];
    const ratings = { ...judgeRatings(run, name ?? undefined)!, caveats: [], clusters };
    const sources: Source[] = [{ ...ratings, name: isPanel ? `the ${PANEL}` : verdicts[0].model }];
    if (hasLabels) sources.push({ name: "labels", ids: ratings.ids, cells: labels, type, clusters });
    const content = catchRefusal(() => agreementContent(sources, `${key}-pairs${index}`, opener, { seed, cluster }));
    return [[name, content instanceof ValidationError ? notices([`Not measured: ${content.message}`]) : content]];
  });
  const lead = "The figures of stats agree. Alpha is 1 if all agree, and 0 if they agree no more than by chance.";
  return block("Agreement", lead, tabsIfSeveral(`${key}-agreement`, "Fields", panels));
}
