// A scripted agent. The story's spec holds its script: JSON, from "ROLE NAME ATTEMPT" to what it does then.
// " resumed" is added to the key once it has subtasks or answers. With no entry, it builds NAME.txt, or approves.
// A planner's key is "planner", or "planner revising".
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const job = JSON.parse(readFileSync(process.env.TRIBUNAL_JOB, 'utf8'));
const isResumed = job.role === 'builder' && job.subtasks.length + job.answers.length > 0;
const planKey = job.planning && (job.planning.draft ? 'planner revising' : 'planner');
const key = planKey ?? `${job.role} ${job.name} ${job.attempt}${isResumed ? ' resumed' : ''}`;
const step = JSON.parse(job.spec.match(/\{.*\}/s)?.[0] ?? '{}')[key] ?? {};
const call = (tool, input) => appendFileSync(process.env.TRIBUNAL_REPORT, `${JSON.stringify({ tool, ...input })}\n`);

for (const path of step.begins ?? []) writeFileSync(path, 'begun\n');
console.log(`I am ${key}.`);
for (const path of step.needs ?? []) if (!existsSync(path)) throw new Error(`${path} is missing.`);
if (step.hang) await new Promise(() => setInterval(() => {}, 1000));
if (step.exit) process.exit(step.exit);

if (job.role === 'builder') {
  const files = step.write ?? { [`${job.name}.txt`]: `attempt ${job.attempt}\n` };
  for (const [path, text] of Object.entries(files)) text === null ? rmSync(path) : writeFileSync(path, text);
} else if (job.role !== 'retro' && !job.planning && !step.calls) {
  const approved = !step.reject;
  const criteria = job.acceptanceCriteria.map(() => ({
    status: approved ? 'met' : 'unmet',
    evidence: 'By the script.',
  }));
  const rulings = job.findings.map(({ id }) => ({ finding: id, upheld: !approved, reason: 'By the script.' }));
  call('report_verdict', {
    approved,
    reasoning: step.reject ?? 'It is right.',
    ...(job.role === 'arbiter' && { criteria, rulings }),
  });
}
for (const { tool, ...input } of step.calls ?? []) call(tool, input);
const heard = { rejection: job.rejection, answers: job.answers, conflicts: job.conflicts, merge: job.merge };
call('report_summary', { summary: JSON.stringify(heard), costUsd: step.costUsd ?? 0.01 });
