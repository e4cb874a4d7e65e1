import { execFileSync, spawn, spawnSync } from "node:child_process";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

const PROGRAMS = ["mungekey", "munged", "slurmctld", "slurmd", "sbatch", "scontrol", "sinfo"];
const PATIENCE_MS = 120_000;

/** Polls until `probe` gives something, and returns that. */
export async function eventually(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const found = probe();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/**
 * Starts a Slurm cluster of this one machine, with two CPUs. It keeps all its state in `dir` and listens on loopback
 * only. `run` runs one of its commands and gives the output; `stop` cancels its jobs and ends it.
 */
export async function startSlurm(dir) {
  const env = { PATH: `${process.env.PATH}:/usr/sbin`, HOME: dir, SLURM_CONF: join(dir, "slurm.conf") };
  const absent = PROGRAMS.filter((name) => !env.PATH.split(":").some((folder) => existsSync(join(folder, name))));
  if (absent.length > 0) {
    throw new Error(`${absent.join(", ")} not found: run \`apt-get install slurmctld slurmd slurm-client munge\``);
  }
  // The daemons bind to the address of the host's own name, whatever the node's is.
  const addresses = await lookup(hostname(), { all: true, family: 4 });
  if (!addresses.every(({ address }) => address === "127.0.0.1")) {
    throw new Error(`Slurm would listen beyond loopback: map ${hostname()} to 127.0.0.1 in /etc/hosts`);
  }
  for (const folder of ["state", "spool"]) mkdirSync(join(dir, folder));
  writeFileSync(env.SLURM_CONF, await configuration(dir));

  const run = (program, args, options = {}) =>
    execFileSync(program, args, { cwd: dir, encoding: "utf8", ...options, env: { ...env, ...options.env } }).trim();
  const daemons = [];
  const start = (program, ...args) => {
    const daemon = spawn(program, args, { cwd: dir, env, stdio: "ignore" });
    daemons.unshift({ daemon, ended: once(daemon, "exit") });
  };
  const ask = (program, ...args) => spawnSync(program, args, { env, encoding: "utf8" }).stdout.trim();
  const stop = async () => {
    ask("scancel", "--partition=main");
    await eventually("the jobs to end", () => ask("squeue", "--noheader") === "").catch(() => {});
    for (const { daemon, ended } of daemons) {
      daemon.kill();
      await ended;
    }
  };
  try {
    run("mungekey", ["-c", "-k", join(dir, "key")]);
    const files = ["socket", "key-file", "pid-file", "seed-file"].map((f) => `--${f}=${join(dir, f.split("-")[0])}`);
    start("munged", "-F", "-f", ...files);
    await eventually("munged", () => existsSync(join(dir, "socket")));
    start("slurmctld", "-D", "-c");
    start("slurmd", "-D", "-N", "localhost");
    await eventually("the node to be idle", () => ask("sinfo", "--noheader", "--format=%T") === "idle");
  } catch (error) {
    await stop();
    throw error;
  }
  return { run, stop };
}

async function configuration(dir) {
  const { username } = userInfo();
  const [controllerPort, nodePort] = await Promise.all([freePort(), freePort()]);
  return `
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${controllerPort}
SlurmdPort=${nodePort}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=${username}
SlurmdUser=${username}
# A requeued job waits for its old credential to expire.
AuthInfo=socket=${dir}/socket,cred_expire=5
StateSaveLocation=${dir}/state
SlurmdSpoolDir=${dir}/spool
SlurmctldPidFile=${dir}/controller.pid
SlurmdPidFile=${dir}/node.pid
SlurmctldLogFile=${dir}/controller.log
SlurmdLogFile=${dir}/node.log
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES
`;
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  server.close();
  return port;
}
