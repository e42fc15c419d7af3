// Starts Superset, connects it to the database in the first argument, and draws a chart
// into the file in the second. What it prints must be the same on both servers.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright-core'

const [source, picture] = process.argv.slice(2)
Object.assign(process.env, { FLASK_APP: 'superset', SUPERSET_HOME: resolve(), SUPERSET_CONFIG_PATH: resolve('superset_config.py') })

async function freePort () {
  const listener = createServer().listen(0, '127.0.0.1')
  await once(listener, 'listening')
  const { port } = listener.address()
  await once(listener.close(), 'close')
  return port
}

function startSuperset (port) {
  const admin = '--username=admin --password=admin --firstname=A --lastname=B --email=admin@example.com'
  for (const command of ['db upgrade', `fab create-admin ${admin}`, 'init']) execFileSync('superset', command.split(' '), { stdio: 'pipe' })
  return spawn('superset', ['run', '--host=127.0.0.1', `--port=${port}`], { stdio: ['ignore', 2, 2] })
}

async function signIn (page, server) {
  while (!await page.request.get('/health').catch(() => false)) {
    assert.equal(server.exitCode, null)
    await sleep(500)
  }
  await page.goto('/login/')
  await page.fill('#username', 'admin')
  await page.fill('#password', 'admin')
  await page.click('[type=submit]')
  await page.waitForURL('**/welcome/')
}

// Calls the API that Superset's own dialogs call.
async function api (page, path, data) {
  const response = await page.request.fetch(`/api/v1/${path}`, { method: data ? 'POST' : 'GET', data })
  assert.ok(response.ok(), await response.text())
  return response.json()
}

async function connect (page) {
  const connection = { database_name: 'Archive', sqlalchemy_uri: source, extra: '{"cost_estimate_enabled": true}' }
  await api(page, 'database/test_connection/', connection)
  const { id: database } = await api(page, 'database/', connection)
  console.log((await api(page, `database/${database}/schemas/`)).result.sort())
  console.log((await api(page, `database/${database}/tables/?q=(schema_name:public)`)).result)
  const { columns, primaryKey, selectStar } = await api(page, `database/${database}/table_metadata/?name=play__b&schema=public`)
  console.log(JSON.stringify([columns, primaryKey, selectStar]))

  const query = { database_id: database, schema: 'public', sql: 'SELECT platform, count(*) FROM play__b WHERE score > 60 GROUP BY 1 ORDER BY 1' }
  console.log((await api(page, 'sqllab/execute/', query)).data)
  assert.ok(Number((await api(page, 'sqllab/estimate/', query)).result[0]['Total cost']) > 0)
  return (await api(page, 'dataset/', { database, schema: 'public', table_name: 'play__b' })).id
}

async function draw (page, dataset) {
  const filter = (subject, operator, comparator) => ({ clause: 'WHERE', expressionType: 'SIMPLE', subject, operator, comparator })
  const params = {
    viz_type: 'echarts_timeseries_line',
    x_axis: 'played_at',
    time_grain_sqla: 'P1D',
    metrics: [{ expressionType: 'SIMPLE', aggregate: 'AVG', column: { column_name: 'score' }, label: 'Mean score' }],
    groupby: ['platform'],
    adhoc_filters: [filter('played_at', 'TEMPORAL_RANGE', '2025-02-01 : 2025-03-15'), filter('platform', 'IN', ['console', 'phone'])]
  }
  const { id } = await api(page, 'chart/', {
    slice_name: 'Daily score', datasource_id: dataset, datasource_type: 'table', viz_type: params.viz_type, params: JSON.stringify(params)
  })
  const [response] = await Promise.all([page.waitForResponse('**/api/v1/chart/data*'), page.goto(`/explore/?slice_id=${id}`)])
  assert.ok(response.ok(), await response.text())
  const [{ data, colnames }] = (await response.json()).result
  assert.deepEqual([colnames, data.length], [['played_at', 'console', 'phone'], 42])
  console.log(JSON.stringify(data))
  await page.waitForSelector('.chart-container canvas')
  await sleep(2000) // The lines are animated.
  await page.screenshot({ path: picture })
}

const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim()
const browser = await chromium.launch({ executablePath, args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] })
const port = await freePort()
const server = startSuperset(port)
try {
  const page = await browser.newPage({ baseURL: `http://127.0.0.1:${port}`, viewport: { width: 1500, height: 900 } })
  page.setDefaultTimeout(90_000)
  await signIn(page, server)
  await draw(page, await connect(page))
} finally {
  server.kill()
  await browser.close()
}
