import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { makeRepository } from '../scenarios/repository.ts';
import { openDashboard, specOf } from './open-dashboard.ts';

test('a search finds parts of names and labels, says how far it has looked, and goes on to older stories', async (context) => {
  const { page, client, repository, visit, submit, press, see } = await openDashboard(context);
  const hanging = { 'builder Café menu 1': { hang: true } };
  const oldest = await submit('Café menu', hanging, { project: 'shop', tags: ['seo'] });
  // These wait for the first story, so no agent runs for them.
  const waiting = { spec: 'Wait.', repository: repository.bare, project: 'blog', after: [oldest.id] };
  for (let batch = 0; batch < 20; batch++)
    await client.submitAll(Array.from({ length: 25 }, (_, index) => ({ ...waiting, name: `post ${batch}.${index}` })));
  const names = () => page.locator('td > a').allTextContents();
  const projects = () => page.getByLabel('Project').locator('option').allTextContents();
  const searched: (string | null)[] = [];
  page.on('request', (request) => {
    const { pathname, searchParams } = new URL(request.url());
    if (pathname === '/api/search') searched.push(searchParams.get('text'));
  });

  await visit('/stories');
  await page.getByLabel('Search').fill('MEN cafe #se');
  await see('0 matches. Searched 500 stories, back to');
  await press('Search older stories');
  await see('1 match. The search went back to the first story.');
  expect([await names(), searched]).toEqual([['Café menu'], ['MEN cafe #se', 'MEN cafe #se']]);

  await expect.poll(projects).toEqual(['Any project', 'blog']);
  await press('Add older choices');
  await page.getByLabel('Project').selectOption('shop');
  await page.reload();
  await see('1 match. The search went back to the first story.');
  expect(await client.search({ text: 'post', project: 'blog', tag: 'seo' })).toMatchObject({ stories: [], read: 1 });
});

test('the landing page shows the queue in order, conflicts, what waits for what, and what has landed', async (context) => {
  const { page, client, repository, visit, submit, see } = await openDashboard(context);
  const gate = `${repository.bare}/may-pass`;
  const checks = [`test ! -f moved.txt || until test -f ${gate}; do sleep 0.1; done`];
  const [first, second, clash] = [await submit('first', {}, { checks }), await submit('second'), await submit('clash')];
  for (const { id } of [first, second, clash])
    await expect.poll(async () => (await client.story(id)).awaitsAcceptance).toBe(true);
  const slow = await submit('slow', { 'builder slow 1': { hang: true } }, { after: [clash.id] });
  await submit('last', {}, { after: [slow.id] });
  repository.commit('trunk', { 'moved.txt': 'Moved.\n', 'clash.txt': 'Mine.\n' });
  const rows = (name: string) => page.getByRole('list', { name, exact: true }).getByRole('listitem').allTextContents();

  await visit('/landing');
  await see('It is behind trunk.');
  await see('It conflicts with trunk, in clash.txt.');
  expect(await rows('Waiting for other stories')).toContain('lastWaitingIt starts after slow.');

  await client.land(first.id);
  await client.land(second.id);
  await expect
    .poll(() => rows('Queue'))
    .toEqual([expect.stringMatching(/^1\. firstLanding/), expect.stringMatching(/^2\. secondWaiting/)]);
  writeFileSync(gate, '');
  await expect
    .poll(() => rows('Landed'))
    .toEqual(['second', 'first'].map((name) => expect.stringContaining(`${name}LandedIt landed on trunk`)));
});

test('an idea becomes a plan, whose questions and story survive reloads, and is submitted with an edit', async (context) => {
  const { page, client, repository, visit, press, follow, see } = await openDashboard(context);
  const proposes = (spec: string) => ({
    tool: 'propose_story',
    story: { name: 'Slugs', spec, acceptanceCriteria: ['Posts have slugs'] },
  });
  const question = { tool: 'ask_user', question: 'Keep the old addresses?', assumption: 'They redirect.' };
  const idea = specOf({
    planner: { calls: [question, proposes('Add slugs.')] },
    'planner revising': { calls: [proposes('Add slugs, and drop the old addresses.')] },
  });
  await visit('/submit');
  await follow('Plan');
  await press('Plan the story');
  await see('required');
  await page.getByLabel('What you want').fill(`Readable addresses\n${idea}`);
  await page.getByLabel('Repository').fill(repository.bare);
  // The plan is stored, but the page never gets the reply.
  const stored = Promise.withResolvers();
  await page.route('**/api/plans', (route) => route.fetch().then(stored.resolve), { times: 1 });
  await press('Plan the story');
  await stored.promise;
  await page.reload();
  await press('Plan the story');

  await see('Assumed: They redirect.');
  await page.getByLabel('Keep the old addresses?').fill('No.');
  await page.reload();
  await press('Revise with my answers');
  const editor = page.getByLabel('Story file');
  await expect.poll(() => editor.inputValue()).toContain('drop the old addresses');
  await editor.fill((await editor.inputValue()).replace('name: Slugs', 'name: Short slugs'));
  await page.reload();
  await press('Submit story');
  await see('Submitted “Short slugs”.');
  expect((await client.list()).stories).toMatchObject([
    { name: 'Short slugs', repository: repository.bare },
    { isPlan: true },
    { isPlan: true },
  ]);
});

test('stats are charted by repository and period, and lessons can be copied', async (context) => {
  const browser = { permissions: ['clipboard-read', 'clipboard-write'] };
  const { page, client, repository, visit, submit, press, follow, see } = await openDashboard(context, { browser });
  const calls = [
    ['defaults.checks', 'test -f "a: b" # <b>'],
    ['env', 'DATABASE_URL'],
  ].map(([setting, lesson]) => ({ tool: 'propose_lesson', setting, lesson, evidence: 'Attempt 1.' }));
  const other = makeRepository(dirname(repository.bare));
  await client.cancel((await submit('elsewhere', {}, { repository: other.bare })).id);
  const { id } = await submit('work', { 'arbiter work 1': { reject: 'No.' }, 'retro work 2': { calls } });
  await expect.poll(async () => (await client.story(id)).awaitsAcceptance).toBe(true);
  await client.accept(id);
  await expect.poll(async () => (await client.story(id)).lessons).toHaveLength(2);
  const stories = () => page.getByRole('definition').first().textContent();

  await visit('/stats');
  await see('The arbiter rejected it');
  await see('Cost by repository');
  expect(await stories()).toBe('2');
  await page.getByLabel('Repository').selectOption(repository.bare);
  await page.getByLabel('Period').selectOption('Last 7 days');
  await page.reload();
  await page.getByText('Show these figures as a table').click();
  await see('1: 0 open, 1 done (0 landed), 0 cancelled');
  const chart = page.getByRole('img', { name: /^Stories by day.*The highest is 1\.$/ });
  expect([await stories(), await chart.locator('[title]').count()]).toEqual(['1', 7]);

  await follow('Lessons');
  await see('To add by hand.');
  async function copy(name: string) {
    await press(`Copy ${name}`);
    await see(`Copied the ${name}.`);
    return page.evaluate(() => navigator.clipboard.readText());
  }
  const { lessons } = await client.lessons({ repository: repository.bare });
  expect(parse(await copy('YAML'))).toEqual({ defaults: { checks: ['test -f "a: b" # <b>'] } });
  expect(await copy('command')).toBe(`tribunal lessons --apply ${lessons[0]?.id}`);
});

test('the lessons page says when older stories were left out', async (context) => {
  const { page, client, submit, visit } = await openDashboard(context);
  await client.cancel((await submit('work')).id);
  await page.route('**/api/lessons?*', async (route) => {
    const answer = await (await route.fetch()).json();
    await route.fulfill({ json: { ...answer, countedSince: '2026-03-04T05:06:07.000Z' } });
  });
  await visit('/lessons');
  expect(await page.getByText('Only the stories').textContent()).toContain('since 2026-03-04 05:06 UTC are counted.');
});
