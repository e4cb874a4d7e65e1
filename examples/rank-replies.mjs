// Ranks replies by how well they reproduce a screenshot. Run it with `node`, after `make npm-package`.
import { readFile } from "node:fs/promises";
import { openPairScorer } from "uieval";

const replies = {
  heading: "<h1>Steps</h1>",
  careful: await readFile("testdata/demo/reply.md", "utf8"),
  refusal: "Sorry, I can't help with that.",
};

const scorer = await openPairScorer({ metrics: "reward", workers: 1 });
try {
  const results = await Promise.all(
    Object.entries(replies).map(([id, code]) => scorer.score({ id, gt: "testdata/demo/gt.png", pred: { code } })),
  );
  // A reply whose code does not render has no scores, and its reward is 0.
  const reward = ({ scores }) => scores?.reward ?? 0;
  for (const result of results.toSorted((a, b) => reward(b) - reward(a))) {
    console.log(result.id, reward(result).toFixed(2), result.error_code ?? "");
  }
} finally {
  await scorer.close();
}
