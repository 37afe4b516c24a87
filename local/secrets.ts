import { randomBytes } from 'node:crypto';
import type { Secrets } from '../shared/engine/ports.ts';
import { openGithub } from '../shared/github/github.ts';
import { ignoredFilesAmong, readCopies } from './copied-files.ts';
import type { DataFolder } from './data-folder.ts';
import { type HostSettings, hostConfigForRepository } from './host-config.ts';
import { personalConfigFiles, personalConfigFolder } from './personal-config-files.ts';
import { localCloneOf, repositoryFoldersOf } from './repository-identity.ts';

/** A local runner inherits this process's environment, so the only secrets that it is sent are GitHub's token and copied files. */
export function localSecrets(folder: DataFolder, host: HostSettings, variables: NodeJS.ProcessEnv): Secrets {
  const launchKey = randomBytes(32).toString('hex');
  /** A story stored in format 1 has no allowances, so it gets those that a server would give it. */
  const allowancesOfHost = async (repository: string) =>
    (await hostConfigForRepository({ ...host, isServer: true }, repository)).allowances;
  return {
    launchKey: async () => launchKey,
    async provide({ source: { repository, base }, allowances, delivers, omitsGitToken }) {
      const {
        isSandboxed,
        sandbox,
        env,
        setupEnv,
        copy = [],
        copyIfPresent,
        prices,
        github,
        origin,
      } = allowances ?? (await allowancesOfHost(repository));
      const clone = delivers ? undefined : await localCloneOf(repository, origin);
      const copied = [...copy, ...(await ignoredFilesAmong(clone, copyIfPresent))];
      // The file is named too, since it may be a link into a folder that the sandbox can read.
      const ownFiles = [folder.root, personalConfigFolder(), ...personalConfigFiles()];
      // A clone's tools on PATH, as npx or a virtualenv puts them there, would stand in for those that the work lacks.
      const repositoryFolders = await Promise.all(
        [...new Set([repository, clone ?? repository])].map(repositoryFoldersOf),
      );
      return {
        sandboxMode:
          isSandboxed && host.isSandboxed
            ? { kind: 'sandbox', hide: [...ownFiles, ...new Set(repositoryFolders.flat())], allow: sandbox }
            : { kind: 'none' },
        folders: { runs: folder.runs, cache: folder.cache },
        cacheGb: host.config.cacheGb,
        variables: {},
        env,
        setupEnv,
        clone,
        copies: copied.length > 0 && !delivers ? await readCopies(clone, base, copied) : undefined,
        prices,
        ...(github &&
          !omitsGitToken &&
          (await openGithub({ config: github, variables: () => variables }).provide(repository, delivers))),
      };
    },
  };
}
