// LinUCB in JavaScript. It keeps the inverse W, by the Sherman-Morrison formula.
// It has the extensions that suit that form. port.py has the others.
//
//   exact-linucb check -- node port.js

const dot = (x, y) => x.reduce((sum, xi, i) => sum + xi * y[i], 0);
const times = (M, x) => M.map((row) => dot(row, x));

class Ridge {
  constructor({ dimension, lambda, intercept }) {
    this.constant = intercept ? [1] : [];
    this.b = Array(dimension + this.constant.length).fill(0);
    this.W = this.b.map((_, i) => this.b.map((_, j) => (i === j ? 1 / lambda : 0)));
    this.growth = 0; // ln(D / D_0)
  }

  update(features, reward, weight) {
    const a = [...features, ...this.constant];
    const u = times(this.W, a);
    const gain = weight * dot(a, u);
    this.W = this.W.map((row, i) => row.map((w, j) => w - (weight * u[i] * u[j]) / (1 + gain)));
    this.b = this.b.map((bi, i) => bi + weight * a[i] * reward);
    this.growth += Math.log1p(gain);
  }

  score(features, s) {
    const a = [...features, ...this.constant];
    let width = s.alpha;
    if (s.algorithm === "self-normalized") {
      const root = Math.sqrt(2 * Math.log(1 / s.delta) + this.growth);
      width = Math.max(1, Math.sqrt(s.lambda) * s.m2 + s.noise * root);
    }
    const u = times(this.W, a);
    return dot(u, this.b) + width * Math.sqrt(dot(a, u));
  }
}

let settings, shared, models;

function best(scores) {
  const beats = (x, y) => (settings.ties === "last" ? x >= y : x > y);
  return scores.reduce((top, score, i) => (beats(score, scores[top]) ? i : top), 0);
}

const answers = {
  start(request) {
    settings = request;
    shared = new Ridge(request);
    models = new Map((request.arms ?? []).map((arm) => [arm, new Ridge(request)]));
    return { ok: true, supports: ["ties-last", "contexts", "weights", "intercept", "bulk"] };
  },

  choose({ context, contexts, eligible, actions }) {
    if (actions) {
      const scores = actions.map((a) => shared.score(a, settings));
      return { choice: best(scores), scores };
    }
    const scores = eligible.map((arm, i) => models.get(arm).score(context ?? contexts[i], settings));
    const byArm = Object.fromEntries(eligible.map((arm, i) => [arm, scores[i]]));
    return { choice: eligible[best(scores)], scores: byArm };
  },

  update({ context, choice, action, reward, weight = 1 }) {
    if (action) shared.update(action, reward, weight);
    else models.get(choice).update(context, reward, weight);
    return { ok: true };
  },

  update_many({ updates }) {
    updates.forEach(answers.update);
    return { ok: true };
  },
};

import("node:readline").then(({ createInterface }) =>
  createInterface({ input: process.stdin }).on("line", (line) => {
    const request = JSON.parse(line);
    console.log(JSON.stringify(answers[request.op](request)));
  }),
);
