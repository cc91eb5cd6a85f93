// Plays scripts on generated machines, as playing.py does on the engine.

declare const require: any;

function play(job: any, steps: any[]): unknown[] {
  const owner: any = { ...job.attributes };
  const nodes: any[] = [new (require(`./${job.module}`)[job.machine])(owner)];
  for (const [parent, member] of job.nodes) nodes.push(nodes[parent][member]);
  let calls: unknown[] = [];
  let plans: any = {};
  let habits: any = {};

  function perform([node, member, args]: any[]): void {
    if (node === "assign") owner[member] = args;
    else if (node === "raise") throw new Error("on purpose");
    else {
      const result = nodes[node][member](...args.map((arg: any) => arg?.state ?? arg));
      if (typeof result === "boolean") calls.push(result);
    }
  }

  for (const method of Object.keys(job.hooks)) {
    const [label, parent] = job.hooks[method];
    owner[method] = (...args: unknown[]) => {
      if (parent && args.shift() !== nodes[parent]) throw new Error("not its own state");
      calls.push([label, ...args]);
      const plan = plans[label] ?? habits[label] ?? [];
      delete plans[label];
      plan.forEach(perform);
    };
  }

  return steps.map((step) => {
    calls = [];
    plans = { ...step.plans };
    habits = step.habits;
    try {
      perform(step.do);
    } catch {
      calls.push("error");
    }
    const flags = job.flags.map(([parent, is, was]: any[]) => [nodes[parent][is], nodes[parent][was]]);
    const values = Object.keys(job.attributes).map((name) => owner[name]);
    return [calls, flags, nodes.map((node) => node.elapsed), values];
  });
}

export function traces(jobs: any[]): unknown[] {
  return jobs.map((job) => job.scripts.map((steps: any[]) => play(job, steps)));
}
