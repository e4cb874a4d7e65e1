import { ValidationError } from "../../base/errors.ts";
import type { Source } from "../../stats/agree/source.ts";
import { agreementParts } from "../../report/agreement-section.ts";
import type { Context } from "../../report/details.ts";
import { block, type Content, notices, tabs } from "../../report/parts.ts";
import { byId, hasSeveralJudges, PANEL, panelOf } from "../summary/by-id.ts";
import { formatIn, type LoadedJudge } from "../summary/item.ts";
import { judgeRatings } from "../summary/ratings.ts";
import { viewOf } from "../summary/scores.ts";

/**
 * For each field, how far a panel's judges agree with each other, and how far numbers follow their labels. Choices and sets
 * are held against their labels among the run's own figures.
 */
export function agreementBlock(run: LoadedJudge, key: string, { details, seed, cluster }: Context): Content {
  const [format, isPanel] = [formatIn(run.items), hasSeveralJudges(run.items)];
  const verdicts = isPanel ? panelOf(run.items) : byId(run.items);
  if (!verdicts || verdicts.length < 2) return null;
  const items = new Map(verdicts.map((verdict) => [verdict.id, verdict]));
  const opener = (id: string) => details.opener(id, items.get(id)!.calls ?? [items.get(id)!]);
  const clusters = cluster === undefined ? undefined : verdicts.map((verdict) => verdict.cluster);

  const panels = (format?.fields ?? [{ name: null, type: undefined }]).flatMap(
    ({ name, type }, index): [Content, Content][] => {
      const labels = type?.kind === "number" ? verdicts.map(viewOf(format!, index).labelOf) : [];
      const hasLabels = labels.some((label) => label !== null);
      // Sets have no alpha.
      if (!hasLabels && (!isPanel || type?.kind === "labels")) return [];
      const judge = { ...judgeRatings(run, name ?? undefined)!, caveats: [], clusters };
      const sources: Source[] = [{ ...judge, name: isPanel ? `the ${PANEL}` : verdicts[0].model }];
      if (hasLabels) sources.push({ name: "labels", ids: judge.ids, cells: labels, type, clusters });
      try {
        return [[name, agreementParts(sources, `${key}-pairs${index}`, opener, { seed, cluster, top: 8 })]];
      } catch (error) {
        if (!(error instanceof ValidationError)) throw error;
        return [[name, notices([`Not measured: ${error.message}`])]];
      }
    },
  );
  return block(
    "Agreement",
    "As stats agree measures it. Alpha is 1 where all agree, and 0 at chance.",
    panels.length > 1 ? tabs(`${key}-agreement`, "Fields", panels) : panels[0]?.[1],
  );
}
