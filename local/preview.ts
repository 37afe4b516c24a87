import { gatherConfigs } from '../shared/engine/gather-configs.ts';
import { openGithub } from '../shared/github/github.ts';
import { configLayerOf, type Defaults } from '../shared/schemas/config/config.ts';
import type { DoctorRequest } from '../shared/schemas/runner/doctor.ts';
import { joinChecks } from '../shared/schemas/story/policy.ts';
import { withDefaults } from '../shared/story/merge-configs.ts';
import { roleNamesOf } from '../shared/story/roles.ts';
import type { DataFolder } from './data-folder.ts';
import { type HostSettings, hostConfigForRepository } from './host-config.ts';
import { gitRepositories } from './repositories.ts';
import { localSecrets } from './secrets.ts';

type StorySettingsPreview = Pick<DoctorRequest, 'runEnvironment' | 'story'> & { roles: string[] };

/** What a story with these fields would run under if it were submitted now. Nothing is stored. */
export async function previewStorySettings(
  folder: DataFolder,
  host: HostSettings,
  given: Defaults & { skipChecks?: string[] },
): Promise<StorySettingsPreview> {
  const { provide } = localSecrets(folder, host, process.env);
  if (!given.repository) {
    const { fields } = withDefaults(given, { others: [configLayerOf(host.config)] });
    const source = { repository: folder.root, base: '' };
    const { allowances } = await hostConfigForRepository(host, source.repository);
    return {
      roles: roleNamesOf(fields, host.config),
      runEnvironment: await provide({ source, allowances, delivers: false }),
    };
  }

  const github = host.config.github && openGithub({ config: host.config.github, variables: () => process.env });
  const { fields, repositoryTerms, config, source, allowances } = await gatherConfigs(
    {
      config: host.config,
      configFor: (repository) => hostConfigForRepository(host, repository),
      repositories: gitRepositories(github),
    },
    given,
  );
  const checks = joinChecks([repositoryTerms.checks, fields.checks ?? []]);
  return {
    roles: roleNamesOf(fields, config),
    runEnvironment: await provide({ source, allowances, delivers: false }),
    story: {
      source,
      setup: fields.setup,
      services: fields.services,
      checks: checks.filter(({ run }) => !given.skipChecks?.includes(run)),
    },
  };
}
