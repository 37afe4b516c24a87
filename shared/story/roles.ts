import type { Role, Rung } from '../schemas/config/agent.ts';
import { type Config, type Defaults, findAgent, type RungEntry } from '../schemas/config/config.ts';
import { Refusal } from '../schemas/refusal.ts';
import { defaultEvaluators, fixedAgentRoles, isEvaluatorRole, plannerRole } from '../schemas/runner/role-kind.ts';
import { evaluatorsIn } from '../schemas/story/story-file.ts';

/** Every role that a story needs. Refuses a custom evaluator that has no instructions. */
export function roleNamesOf({ policy, tasks }: Defaults, config: Config): string[] {
  expectNoPlannerOnPanel({ policy, tasks });
  const evaluators = new Set([...(policy?.evaluators ?? defaultEvaluators), ...evaluatorsIn(tasks)]);
  for (const name of evaluators) {
    if (defaultEvaluators.includes(name) || config.roles[name]?.instructions) continue;
    const fix = `Use ${defaultEvaluators.join(', ')}, or give it its job in the config's roles.${name}.instructions.`;
    throw new Refusal('invalid', `There is no evaluator "${name}". ${fix}`);
  }
  return [...fixedAgentRoles, ...evaluators];
}

/** Custom evaluators whose instructions no reviewer gets. One may be opt-in, or a misspelt role, or left off by mistake. */
export function unusedEvaluatorsOf({ roles }: Config, used: string[]): string[] {
  const known = [...used, ...defaultEvaluators, plannerRole];
  return Object.keys(roles).filter(
    (name) => roles[name]?.instructions && isEvaluatorRole(name) && !known.includes(name),
  );
}

/** Only a submission is refused, so that a stored story with such an evaluator can still read its config, and finish. */
export function expectNoPlannerOnPanel({ policy, tasks }: Defaults): void {
  if (![...(policy?.evaluators ?? []), ...evaluatorsIn(tasks)].includes(plannerRole)) return;
  const fix =
    'Rename the evaluator, such as to "planning", under "roles" and in each list of "evaluators", and commit the config.';
  throw new Refusal('invalid', `"planner" is the role that "tribunal plan" runs, so it cannot be an evaluator. ${fix}`);
}

export function resolveRole(config: Config, role: string): Role {
  const { instructions, ladder: [first = {}, ...higher] = [] } = config.roles[role] ?? {};
  const resolveRung = ({ agent: name = config.agent, ...settings }: RungEntry): Rung => {
    const agent = name && findAgent(config, name);
    if (agent) return { agent, ...settings };
    const fix = 'Install Claude Code, Codex or Gemini CLI, set "agent" in tribunal.yaml, or pass --agent-command.';
    throw new Refusal('invalid', `There is no agent for the role "${role}". ${fix}`);
  };
  return { instructions, ladder: [resolveRung(first), ...higher.map(resolveRung)] };
}
