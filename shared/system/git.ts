import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Refusal } from '../schemas/refusal.ts';
import { kill } from './kill.ts';

/** Where and how git runs. */
export interface Repository {
  cwd: string;
  /** Git's whole environment, which may name the git directory. */
  env: Record<string, string | undefined>;
  /** Passed with `-c`. */
  settings?: string[];
  signal?: AbortSignal;
  /** A command prefix that enters the mount namespace in which `cwd` is. */
  enter?: string[];
  /**
   * Keeps git in our process group, where it can prompt on the terminal and Ctrl-C reaches it. Otherwise git gets a
   * group of its own, so that its helpers can be killed with it.
   */
  isAttached?: boolean;
}

export interface GitCall {
  input?: string;
  /** The encoding of the input and the output. With `latin1`, file names keep their bytes even if they are not UTF-8. */
  encoding?: 'utf8' | 'latin1';
  /** Whether exit code 1 is a result, such as "no match" or "conflicts", and not a failure. */
  allowsExitCode1?: boolean;
  /** A warning with this text counts as a failure. */
  failsOnWarning?: string;
}

export class GitError extends Error {
  override readonly name = 'GitError';
  readonly stderr: string;

  constructor(command: string | undefined, stderr: string) {
    super(`git ${command} failed: ${stderr}`);
    this.stderr = stderr;
  }
}

/** Resolves to undefined if git itself fails. Other errors, such as an abort, are still thrown. */
export const unlessGitFails = <Result>(command: Promise<Result>): Promise<Result | undefined> =>
  command.catch((error) => (error instanceof GitError ? undefined : Promise.reject(error)));

const maxStderrLength = 4000;

/** Runs git and streams its output. Git is killed if the reader stops early. */
export async function* gitStream(repository: Repository, args: string[], call: GitCall = {}): AsyncGenerator<Buffer> {
  const { cwd, env, settings = [], signal, enter, isAttached } = repository;
  signal?.throwIfAborted();
  const options = settings.flatMap((setting) => ['-c', setting]);
  const [program = 'git', ...prefix] = enter ? [...enter, 'git', '-C', cwd] : [];
  const child = spawn(program, [...prefix, ...options, ...args], { cwd, env, detached: !isAttached });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const stop = () => {
    if (isAttached) {
      child.kill();
      // A helper such as ssh may outlive git and keep the pipes open.
      for (const stream of child.stdio) stream?.destroy();
    } else if (child.pid && child.exitCode === null) kill(-child.pid);
  };
  signal?.addEventListener('abort', stop);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-maxStderrLength);
  });
  // If git stops reading its input, its exit code says why.
  child.stdin.on('error', () => {}).end(call.input ?? '', call.encoding ?? 'utf8');
  try {
    yield* child.stdout;
    const [code, endedBy] = await closed;
    signal?.throwIfAborted();
    const wasWarned = call.failsOnWarning && stderr.includes(call.failsOnWarning);
    if ((code === 0 && !wasWarned) || (code === 1 && call.allowsExitCode1)) return;
    throw new GitError(args[args[0] === '-C' ? 2 : 0], stderr.trim() || `it ended with ${code ?? endedBy}`);
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
  }
}

/** Runs git and returns its output without the last line break. */
export async function git(repository: Repository, args: string[], call: GitCall = {}): Promise<string> {
  const output = Buffer.concat(await Array.fromAsync(gitStream(repository, args, call)));
  return output.toString(call.encoding).replace(/\n$/, '');
}

/** Runs a git command that has `-z` among its arguments, and returns the fields that it prints. */
export async function gitFields(repository: Repository, args: string[], call?: GitCall): Promise<string[]> {
  return (await git(repository, args, call)).split('\0').slice(0, -1);
}

export function repositoryWithSettings(repository: Repository, ...settings: string[]): Repository {
  return { ...repository, settings: [...(repository.settings ?? []), ...settings] };
}

export function repositoryWithEnv(repository: Repository, env: Repository['env']): Repository {
  return { ...repository, env: { ...repository.env, ...env } };
}

/** A git hook or alias sets these variables, and they would override the repository that we name. */
const unsetGitLocationVariables = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_COMMON_DIR: undefined,
};

/** Git with the user's own settings, credentials and terminal. */
export function userRepository(variables?: Repository['env'], signal?: AbortSignal): Repository {
  return { cwd: '.', env: { ...process.env, ...unsetGitLocationVariables, ...variables }, signal, isAttached: true };
}

/** Runs git as the user would, and returns its output. */
export async function gitAsUser(args: string[], variables?: Repository['env'], signal?: AbortSignal): Promise<Buffer> {
  try {
    return Buffer.concat(await Array.fromAsync(gitStream(userRepository(variables, signal), args)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    throw new Refusal('invalid', 'Tribunal needs git, and there is none on PATH. Install it.');
  }
}
