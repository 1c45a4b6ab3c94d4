mpirun(1)

# NAME

mpirun, mpiexec - start a parallel job on this host or on a cluster

# SYNOPSIS

*mpirun* [_option_...] _program_ [_argument_...] [*:* [_option_...] _program_ [_argument_...]]...

*mpirun* *--status*[=_format_] [_pid_]

*mpirun* *--stacks*[=full] _pid_

# DESCRIPTION

*mpirun* starts copies of a program, called ranks, on one or more hosts, pins
them as asked, lets their MPI library find its peers, relays their input, output
and signals, and removes whatever they leave behind. It serves programs built
with *mpicc*(1), MPICH, Open MPI, Intel MPI and MVAPICH, and plain programs too.

No rank starts anywhere until every host has been reached and has found the
program, the working directory and the CPUs.

```
mpirun -n 4 ./app                          # four ranks here
mpirun -hosts a:2,b:3 ./app                # two on a and three on b
mpirun -f hosts -bind-to core --explain    # show where each would run
mpirun --check -f hosts ./app              # test the hosts; start nothing
mpirun -n 1 ./leader : -n 7 ./worker       # two programs in one job
```

# OPTIONS

Options take one dash or two, and either _name value_ or _name_=_value_. Letter
case matters only in *-N*, *-H* and *-V*. They end at the program, or at *--*. Most options that apply to
the whole job are also variables; *roster-settings*(7) lists those in full.

## Placement

*roster-placement*(5) describes hosts, rank maps, binding and previews.

*-n*, *-np*, *-procs*, *-c* _count_
	The number of ranks of this program. The default is one for each slot.

*-hosts* _list_, *-f* _file_, *--exclude* _list_
	The hosts, and those to leave out. The default is the scheduler's allocation,
	or else this host.

*-ppn* _count_|*cores*|*numa*|*sockets*|*gpus*, *-rankmap* _map_
	The slots of every host; or each rank's host. By default ranks fill the slots
	in turn.

*-bind-to* _what_, *-map-by* _what_, *-threads* _count_
	Each rank's CPUs. By default ranks are unbound.

*-bind-to auto*, *-gpus-per-proc* _count_, *-gpus* _list_, *-adapters* _list_
	Share each host's cores, GPUs and fabric adapters among its ranks; or choose
	the devices under any binding.

*--queue*
	Take free cores and GPUs from the hosts, and wait while there are too few. See
	*QUEUEING*.

*--explain*[=_format_], *--topology* [_host_=]_spec_, *--probe*
	Show the placement and start nothing. The other two describe the hosts'
	hardware, or ask the hosts for it.

*--plan* _file_
	Launch the placement that *--explain=json* has saved.

*--record-traffic* _file_, *-rankmap traffic:*_file_, *--traffic* _file_
	Save the bytes between the ranks; place the ranks by them; have *--explain*
	score any placement against them. See *TRAFFIC* in *roster-placement*(5).

## Environment

*-genv* _name value_, *-env* _name value_, *-x* _name_[=_value_]
	Set a variable for every program, or with *-env* for this one. *-x* is for
	every program in the first segment, and for its own in a later one. *-env* beats
	*-x*, which beats *-genv*, which beats the environment of *mpirun*.

*-genvall*, *-genvnone*, *-genvlist* _names_, *-envall*, *-envnone*, *-envlist* _names_
	Pass on all of the environment (the default), none of it, or the variables in
	a comma list. Over SSH a rank starts from the login's environment there;
	otherwise from HOME, LOGNAME, PATH, SHELL and USER. Variables that describe a
	host or a login, such as DISPLAY and SSH_AUTH_SOCK, stay on their host. TMPDIR
	is inherited only on hosts that have that folder.

*-wdir*, *-wd* _directory_, *-gwdir* _directory_
	The working directory of this program, or of all. The default is that of
	*mpirun*, which then must exist on every host, except under *--stage*.

*-path* _directories_
	Where to look for this program. PATH and the working directory come next.

*--stage* _path_
	Send a file or folder, and the program, to the hosts that lack them. Repeat it
	for more. See *STAGING FILES*.

## Input and output

*-stdin* _rank_|*all*|*none*
	Who reads standard input; the default is rank 0. The others see its end. With
	*all*, what a rank has not read yet waits on its host, on disk past 8 MB.

*--terminal* _rank_
	Give that rank a terminal, for *gdb*, *pdb* or *top*; see *A TERMINAL FOR ONE RANK*.

*-l*, *-prepend-pattern* _pattern_
	Start each line with "[_rank_] ", or with a pattern.

*-outfile-pattern* _pattern_, *-errfile-pattern* _pattern_
	Write that stream to files on the host of *mpirun*. A file is made, or
	emptied, at its first output. So are folders with a % in their names.

*-output* *unordered*|*ordered*|_rank_, *-output-from* _rank_
	Standard output as it comes, in rank order, or from one rank; both streams
	from one rank. Output that must wait goes to TMPDIR past 8 MB.

A pattern expands %r (rank), %h (host), %p (proxy number), %g (0, or the number
of a spawned group), %t (seconds since the start) and %%.

## Launch

*-launcher* *ssh*|*fork*|*slurm*, *-launcher-exec* _program_
	How to reach other hosts, and a program to use in place of *ssh* or *srun*.
	*fork* plays every host on this one.

*-fanout* _count_
	The hosts that one process starts itself, 32 by default; 0 for all.

*-launch-timeout* _time_
	How long the launch waits when no host answers, 30 s by default. If this is
	given, a host whose name, route or sshd is not there yet is tried again until
	then. Once one host has failed, the others have 2 s to answer or be named too.

*--keep* _time_|*status*|*stop*
	Keep the connections up until they have been idle for _time_; list them and
	the queue; or end them once their jobs have ended. See *KEPT CONNECTIONS*.

*-iface* _name_
	The network interface for the ranks' TCP messages.

*--library* *own*|*roster*
	With *roster*, programs built for MPICH, Intel MPI or MVAPICH run on Roster's
	MPI library instead of their own. See _docs/prebuilt-programs.md_.

## Ending

*-timeout* _time_
	End the job after _time_, such as 90, 10m or 2h, and first print the ranks'
	stacks. Also MPIEXEC_TIMEOUT.

*-grace* _time_
	The time between asking the ranks to end and killing them, 10 s by default.

*-heartbeat* _time_
	The time between heartbeats, 5 s by default; 0 turns them off.

*-print-all-exitcodes*
	List every rank's status on standard error at the end.

*--report* _file_
	Write each rank's outcome, placement, CPU time and peak memory as JSON; see
	*REPORT*.

## Information

*--check*[=json]
	Test the hosts for this job, and start nothing; see *CHECKING A CLUSTER*.

*--status*[=*table*|*full*|*json*] [_pid_]
	List your running jobs, or show the ranks of one; see *STATUS*.

*--stacks*[=*folded*|*full*] _pid_
	Show where the ranks of a running job are in their code; see *STACKS*.

*-v*
	Tell the steps of the launch, and each rank's end.

*-proxy-log*
	Keep a log on each host, in a file under TMPDIR that only this user can read.

*--settings*[=json]
	Show every setting, its value and where that came from.

*--help*, *-h*, *--help=all*, *--version*, *-V*, *--info*
	Show the common options, all options, or the version.

# REACHING HOSTS

If *ssh* _host_ *true* works, so does the launch. Only the SSH port need be
open, in one direction.

Each host runs a proxy, which is *mpirun* at the same path. Where that is missing
or cannot run, the program and its libraries are sent to _~/.cache/roster/_, once
for each build. That needs the same architecture, and a C library no older than
the one that Roster was built with. The cache may be deleted when no job runs.

## Logging in

All hosts are reached at once through libssh. The system's *ssh* is used instead
if libssh cannot log in, or would ignore or weaken anything in the host's
configuration: jump hosts, Match, ControlMaster, certificates, a post-quantum key
exchange and the like. *-v* shows which was used. Newer servers ban an address for
failed logins, so a host that takes only *ssh*'s login is marked in
_~/.cache/roster/needs-ssh/_, and goes straight to *ssh* for a day.

A revoked host key is refused, whatever StrictHostKeyChecking says. So is a
changed one, unless another known-hosts file has the right key. An unknown key
follows that setting. On a terminal the questions come one at a time; without one
the launch fails and names the remedy.

## The launch tree

Past the fan-out, proxies start other proxies. They log in with their own host's
keys, and check host keys against this host's known_hosts. *mpirun* itself starts:

- a host that a proxy cannot reach in 5 s;
- a host whose SSH configuration says where its name leads or where its key is
  kept (HostName, ProxyJump, UserKnownHostsFile and the like);
- every host that is reached by SSH under *-launcher-exec* or *-launcher-args*;
- every host under *--queue*, and under *--keep* inside Slurm.

Kept SSH connections form a tree only past 512 hosts, or if *-fanout* is given,
since a connection inside a tree serves only launches on the same hosts.

# SCHEDULERS

Inside an allocation of Slurm, PBS, LSF, SGE, LoadLeveler or Cobalt, its hosts are
the default. Except under Slurm, they are reached by SSH.

Under Slurm the proxies are started by *srun*, as one step, or one for each
component of a heterogeneous job. Each gets all of the job's CPUs, memory and GPUs
on its host, and its parent in the launch tree connects to it over TCP. A host that
cannot be connected to in 4 s, or that lacks Roster, gets a step of its own.

A GPU mask that Slurm, PBS, LSF or SGE has set stays on its host, and under Slurm
every other host has its own. One that you set reaches every host, as does any
value of *-genv*. A mask counts as the scheduler's if it names a GPU by its UUID,
equals what Slurm gave this host, or was there when another scheduler started the
job script. The masks are CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES,
HIP_VISIBLE_DEVICES, NVIDIA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL and
ZE_AFFINITY_MASK.

# CHECKING A CLUSTER

Add *--check* to any launch, with or without its program. *mpirun* reaches the
hosts that would get ranks, as the launch would, and starts a helper on each with
a rank's limits and binding. The program does not run. Like hosts share a row, and
each fault is listed with its remedy:

```
$ mpirun --check -hosts n[1-16]:8
HOST       SSH   PROXY  TOPOLOGY           FILES  PROCS  MEMLOCK  /DEV/SHM  ADAPTERS  TCP
n[1,3-16]  ok    0.3.0  1 socket, 8 cores  512K   94K    8192K    11G       none      ok, eth0
n2         FAIL  -      -                  -      -      -        -         -         -

FAIL SSH on n2: ssh: connect to host n2 port 22: Connection refused
  remedy: start sshd there, or name its port in ~/.ssh/config

TCP was tried both ways between all pairs of 15 hosts.
1 of 16 hosts failed the check.
```

*SSH*
	The login works; or the host is *local*, or reached by *srun*. Every host gets
	the whole *-launch-timeout*, whatever becomes of the others.

*PROXY*
	Its version, which must be this one, and whether it had to be *sent*.

*TOPOLOGY*
	The CPUs and GPUs that the job may use, and whether the ranks can have those
	that they ask for.

*FILES*, *PROCS*, *MEMLOCK*
	The limits on open files, processes and locked memory, against the host's
	ranks. The processes and threads are tried, so a cgroup's limit shows too.

*/DEV/SHM*
	Its size. Other MPI libraries need room there: less than 16 MB for each rank
	draws a warning, and less than 1 MB in all fails.

*ADAPTERS*
	The usable InfiniBand and RoCE ports. The verbs transport is opened, and each
	host sends a message through it to another, which answers. A fault here is a
	warning, as the job would use TCP, unless verbs is demanded.

*TCP*
	The interfaces that led to the other hosts. Each call is made as Roster's MPI
	library makes it, under *-iface* too, and carries 64 KiB, which shows a wrong
	MTU. It gets 5 s. Up to 32 hosts, every host calls every other; beyond that,
	its neighbours in the list and up to four hosts further off.

*PROGRAM*
	The working directory, the program, and its libraries or interpreter. Under
	*--stage*, *staged* marks a host that had to be sent the files.

*FAIL* marks what would stop the job, *!* a warning, and *-* what was not tried.
The exit status is 0 if nothing failed, and 1 otherwise. After *-timeout* or a
signal, the table shows what was known by then, and the status is as for a job.

*--check=json* prints one object instead. It has _status_; _cut_short_by_, or null;
_failed_hosts_, a list of names; and _hosts_. Each of those has _host_, _failed_,
_gpus_ (PCI addresses), _adapters_, _checks_ (the text of each column, or null) and
_findings_, each with _check_, _severity_, _cause_, _remedy_ and _detail_.

```
bad=$(mpirun --check=json -f hosts | jq -r '.failed_hosts | join(",")')
mpirun -f hosts ${bad:+--exclude $bad} ./app
```

# MPI LIBRARIES

Programs built with Roster, MPICH, MVAPICH, Intel MPI or Open MPI run as they
are: each rank is offered PMI-1, PMI-2 and PMIx. Open MPI needs PMIx, and so a
Roster that was built with libpmix. *mpirun* warns if a program that is linked to
an MPI library runs as several ranks and never contacts it.

The children of *MPI_Comm_spawn* go on round the job's slots, unless an info key
names other hosts. _docs/mpi-libraries.md_ has the keys, and the libraries' limits.

# OUTPUT

Bytes arrive exactly as written, within a second of being flushed. While one rank
is in mid-line, the others' output waits for the line's end, for at most 3 s (1 s
on a terminal) or 256 MB. A newline is added only under a label, or before a
message of *mpirun*.

An MPI program's *printf* is not buffered. A slow reader blocks the ranks. When the
reader has gone, as after *| head*, the job ends. After a time-out or a signal and
the grace time, output that nobody reads for 4 s is dropped, with a message.

# SIGNALS

*INT*, *TERM*, *HUP*
	Are forwarded to each rank's process group. KILL follows after the grace
	time, or at once on a second INT. Output keeps flowing meanwhile.

*USR1*, *USR2*, *TSTP*, *CONT*
	Are forwarded. After TSTP, *mpirun* stops too.

*QUIT*
	Prints the ranks' stacks; see *STACKS*. The job goes on.

# HOW A JOB ENDS

The whole job ends when a rank is killed by a signal, aborts, leaves an MPI job
without finalizing, exits while others wait for it in a fence, or writes junk to
its PMI socket; and when a host is lost. A plain program's non-zero exit lets the
others finish. One line names rank, host and cause, and like failures share it.
If the rank dumped core, the line says where to.

A rank that the kernel killed for lack of memory is reported as that, if the job's
memory cgroup counts the kill or the kernel's log names the rank. If only the count
for the whole host has risen, the line says "perhaps".

When the last rank has ended, a process that still holds a rank's output, such as
a compressor, is waited for as long as it computes or writes; after 3 s a line
says so. One that is idle for 2 s is not. *-timeout* and signals end the wait.
Every process that the ranks started is then killed, daemons too, and named unless
the job was being ended. They are also killed if *mpirun* or a proxy is.

A host that misses five heartbeats is lost. It then ends its own ranks, provided
that it sees its connection fail: a *mpirun* that is merely stopped keeps its job.
Behind a jump host that takes until TCP gives up.

A rank often fails because its peer's host has gone. So a failure is reported only
once every host has answered after it. If a host is lost instead, that is the
cause, and no rank is blamed. Likewise a crash outranks another rank's SIGPIPE.

# EXIT STATUS

The first failure sets the status.

|[ 0
:< Every rank succeeded.
|  _code_
:  A rank exited with _code_, or passed it to MPI_Abort.
|  1
:  A rank left without finalizing, broke a fence or sent junk; output or the report could not be written, or results brought back; or *--check* found a fault.
|  2
:  The options, a file or the placement were refused. Nothing was started.
|  124
:  The job timed out.
|  125
:  A job under *--queue* lost a host.
|  126, 127
:  The program cannot be run, or is not found.
|  128 + _n_
:  A rank was killed by signal _n_, or *mpirun* was sent it. 141: the reader of the output has gone.
|  255
:  A host could not be reached, or was lost.

If every rank catches a forwarded signal and one exits with a code other than 0,
that code is the status.

# REPORT

```
{"version":1,"status":3,"cause":"rank 1 on b exited with status 3","failed_hosts":[],"ranks":[
{"app":0,"cause":null,"cpu_seconds":8.91,"cpus":null,"exit_code":0,"group":0,"host":"a",
 "local_rank":0,"max_rss_bytes":52428800,"out_of_memory":false,"outcome":"succeeded",
 "rank":0,"signal":null,"status":0,"wall_seconds":9.02},
...
]}
```

_outcome_ is *succeeded*, *failed*, *terminated* (by *mpirun*, or after a host was
lost), *lost* (with its host) or *not_started*. _status_ is as a shell would give
it. _cause_ is set for the ranks that are to blame, and for those that their host
could not start. _group_ is 0 except for spawned ranks. A rank that dumped core
also has _core_. _failed_hosts_ has the _host_ and _cause_ of each host that could
not be reached, could not start its ranks, or was lost.

_cpu_seconds_ is user and system time. It covers the rank, the children that it
waited for, and those that it left in its process group. _max_rss_bytes_ is the
largest resident size that any one of them reached, shared pages included.
_wall_seconds_ runs from the rank's start to its end. All three are null for a rank
that did not start or was lost. _out_of_memory_ is true if the kernel killed it for
that.

Its placement has the keys of *--explain=json*: _app_, _local_rank_ and _cpus_ (null
if unbound), and _cores_, _sockets_, _numa_, _gpus_, _adapters_ and so on where it has any.

# KEPT CONNECTIONS

*--keep* and *--queue* start a keeper, a process that holds a connection to each
host, over SSH or as a Slurm step. Any later launch by the same user on this host
uses them, with or without the option. Each allocation, and each build of Roster,
has a keeper of its own. It ends when it has been idle for the time of *--keep*, or
else for 30 s.

A job still brings its own environment, working directory, and limits on the stack
and on core files. All else is as it was at the first login: variables that only
the login sets, the other limits, the umask, groups, Kerberos tickets and a
forwarded agent. For *--queue*, so are the CPUs and GPUs that the host allows.

These changes are noticed, and give the job a new login or step:

- the SSH configuration of this host;
- on the other host, the files that bash, zsh, csh and fish read for a command
  (_~/.bashrc_ and the like), _~/.ssh/environment_, _/etc/environment_,
  _/etc/group_, _sshd_config_, and PAM's _limits.conf_, _limits.d_ and _pam_env.conf_;
- under Slurm, the launch's limits on memory, CPU time, file size and processes.

After any other change, such as to a file that _~/.bashrc_ reads or to a group in
LDAP, run *mpirun --keep stop*.

# QUEUEING

With *--queue*, a job takes cores that none of your other jobs holds, from the
listed hosts, the allocation or this host. It is bound to them, and waits while
there are too few. Each launch still has its own streams, environment, status and
report, so any program that runs commands side by side can drive a sweep:

```
ls inputs/* | xargs -P 200 -I{} mpirun --queue -f hosts -n 4 ./app {}
```

## What a job takes

Each rank has one core to itself, or *-threads* cores, or what *-bind-to* names:
*hwthread*, *core:2*, *numa*, *socket* and the like. *-gpus-per-proc* adds GPUs,
and hides all others. A job goes to one host if any has room, the fullest such, and
else to as few as will do. Its cores lie next to each other and near its GPUs.
*-ppn* _count_ puts exactly that many ranks on each host but the last. Spawned
ranks share the cores of their job.

A bare host name offers all of its cores. A host whose slots are stated, in a list
or by the scheduler, also runs no more ranks than that, of all queued jobs together.

A job that could not fit on idle hosts is refused with status 2. So are the options
that choose hosts, CPUs or GPUs themselves: *-rankmap*, *-rankfile*, *--plan*,
*-gpus*, bindings by number or by device, and *-map-by* other than *slot*, *core*,
*ppr:*_N_*:node* and *PE=*.

## Waiting

Jobs start in order of arrival, but one that fits passes one that does not. After
16 have passed it, a job keeps back on each of its hosts what it could use there,
and later jobs get only the surplus. *-timeout* counts from the end of the wait.

A waiting job says what it waits for, on a terminal or under *-v*. *--explain* asks
the hosts, and shows where the job would go now; if it would wait, it warns and
shows the job on idle hosts. With *--topology* as well, no host is asked and all
count as idle.

```
$ mpirun --keep status
HOST  THROUGH  AGE   FREE
n1    libssh   2:07  0 of 8 cores, 1 of 2 GPUs
n2    -        -     left out: no answer in 30 s

PID   AGE   STATE  RESOURCES                      COMMAND
4101  0:12  holds  n1 CPUs 0-7 GPUs 0000:41:00.0  ./app in/7
4107  0:11  waits  4 cores                        ./app in/8
```

## Failures

Cores come free when the last process of their job has gone, however it ended. The
queue lives in the keeper (see *KEPT CONNECTIONS*). If that is killed, the jobs that
run through it end with status 125, and those that wait start another.

A host that cannot be reached, or takes over 3 s to answer, is left out with a
warning, and tried again every 10 s. The keeper asks no questions, so a host must
let you in without a password.

A job that was running on a lost host ends with status 125, since at 255 *xargs*
would give up the sweep. One that had not reached the host yet goes back to the queue, as
does one whose staged files do not fit on a host. A job that does not fit without
the lost host is refused with status 255.

## Jobs outside the queue

A job without *--queue* goes where its options say. If it is bound to CPUs or given
GPUs that another of your jobs holds, it warns. The queue leaves alone what such a
job holds, and what a queue on another host has given out; it learns of those within
a quarter of a second. An unbound job holds nothing.

# STAGING FILES

```
mpirun -f hosts --stage in.dat --stage tables ./app in.dat
```

*--stage* sends files and folders down the launch tree, with their permission
bits and times. The program goes too, but not its libraries: stage their folder,
and give its relative name in LD_LIBRARY_PATH. A program outside the working
directory goes only to hosts that find none by that command.

A host that has every file, with the same bytes and mode, runs its ranks in the
working directory as usual. On any other they start in a private folder,
_roster-stage-XXXXXX_ in their TMPDIR, which stands for the working directory and
holds only the staged files. *-genv TMPDIR* _directory_ moves it. If a host has no
room, or a file changes while it is sent, no rank starts and the status is 2.

*--explain* lists what would be staged. *--check* stages it, tests the copies, and
removes them. *-v* tells how much went to each host.

## Names

A path keeps its name relative to the working directory. A relative path that
leads out of it is refused. An absolute path outside it gets its last name, so
_/data/in.dat_ becomes _in.dat_ on every host, this one included. Arguments are
not rewritten. A *-wdir* below the working directory moves into the private
folder; if the first program's lies elsewhere, the folder stands for that one.

A symbolic link that you name is followed. One in a staged folder stays a link if
it is relative and leads straight to a place in that folder; otherwise what it
leads to is sent. Sockets, FIFOs and devices in a folder are left out, with a
warning. The limit is a million files and folders, each way.

## What the ranks write

When the job ends, however it does, the copies are removed. Every other file in
the private folder, and every copy that a rank has changed, is brought back to
the working directory, under the same name. Nothing there is replaced or deleted,
and no link there is followed. If a name is taken by something different, as when
two hosts write _out.dat_, the file goes to a new folder _roster-HOST-XXXXXX_
instead, and a message says so.

What cannot be brought back stays in the private folder, and a message names
host and folder. That happens when the disk here is full, when a signal comes
during the return, and when *mpirun*, a proxy or a connection is killed. The status
is then not 0. A link that leads out of the folder stays there too, but leaves
the status alone. Fetch such a folder soon if the site empties TMPDIR after a job.

## Many launches

Under *--keep* or *--queue*, a host keeps what it was sent until its connection
ends, so jobs that stage the same file, at once or in turn, send it once. Each
still gets a copy of its own. The store lies in the TMPDIR of the login there, and
is emptied when it would take over half of the free space.

# STATUS

*mpirun --status* lists your jobs that were launched from this host. A job is
*queued*, *starting*, *running* or *ending*; or its *mpirun* is *stopped*, or *silent*
for 3 s. With a pid, it watches that job's ranks for half a second, without stopping them:

```
RANK  HOST   PID  CPUS  CPU%  TIME  THREADS  BUSY  MEMORY   STATE     PROGRAM
0     node1  71   0     100   0:04  1        1     1.45 MB  running   app
1     node1  72   1     100   0:04  3        2     1.51 MB  running   app
2     node2  76   0     0     0:00  1        0     68.6 MB  sleeping  app

idle: rank 2 on node2
more busy threads than CPUs: rank 1 on node1 (2 threads on 1 CPU)
largest: rank 2 on node2, with 68.6 MB; the median is 1.51 MB
```

PID, STATE and PROGRAM describe the program behind any wrappers, and CPUS are those
that the kernel lets any of its threads use. The other columns add up all the rank's
processes: CPU% is of one CPU, TIME is CPU time, MEMORY is resident memory, and BUSY
counts the threads that run or wait for a CPU.

A rank is idle if it has no busy thread and uses under 5% of a CPU; one that polls
inside MPI is busy. Ranks that have the same CPUs on a host are counted together
against those CPUs. A spawned rank is shown as _group_:_rank_.

Past 32 ranks, hosts that are alike share a row, with the range of each figure.
*--status=full* gives every rank a row.

*--status=json* prints one object. Without a pid it has _version_ and _jobs_, each with
_pid_, _state_, _size_, _running_, _hosts_, _elapsed_seconds_ and _command_. With a pid
it has _version_, those fields and _ranks_. Each rank has _rank_, _group_, _host_ and
_state_: *running*, *sleeping*, *uninterruptible*, *stopped*, *not_started*, *ended*, or
*unknown* if its host gave no answer. In the first four it also has _pid_, _program_,
_cpus_, _cpu_percent_, _cpu_seconds_, _rss_bytes_, _threads_, _busy_threads_, and the
flags _idle_, _oversubscribed_ and _largest_.

Only the job's own user is answered. *--status* and *--stacks* exit with 1 if there
is no such job, or it does not answer.

# STACKS

On QUIT (Ctrl-\\) and on *-timeout*, *mpirun* prints the stacks of all ranks as one
tree on standard error. *mpirun --stacks* _pid_ prints the same on its own standard
output, for the job whose *mpirun* has that pid. Any MPI library will do, or none.

```
the stacks of ranks 0-3 on node1, node2:
  hang:
  +- ranks 0,2-3 on node1, node2
  |    main (hang.c:18)
  |    MPI_Barrier
  +- rank 1 on node1  <== odd
       main (hang.c:17)
       wait_for_halo (hang.c:8)
       MPI_Recv
the odd stack: rank 1 on node1, in wait_for_halo (hang.c:8), calling MPI_Recv
```

Calls run downwards from the program's name, and branch where the ranks part. The
odd stack is the one that the fewest ranks have; among those, one outside MPI. A
call has its file and line where there is debug information on the rank's host, and
else the name of its program or library. With Roster's MPI library, further lines say
which peer and tag each rank waits for.

Behind a wrapper script, the processes shown are those that have loaded an MPI
library, or else those without children. What lies inside a call of MPI or of the C
and C++ libraries is left out, but for callbacks and signal handlers. Other threads
get a second tree, unless they run only those libraries or an idle thread pool; if
the main threads are all alike, the odd stack is sought there. Long stacks and long
lists of them are cut short. *--stacks=full* leaves out nothing.

The ranks are paused with *ptrace*(2) while their stacks are read, and get no signal.
A system call that such a pause interrupts, such as *epoll_wait*(2), starts again with
its whole time-out; on AArch64 it fails with EINTR. Brackets mark these cases:

*stopped*
	It stays stopped.

*in uninterruptible sleep*, *traced by* _program_
	It cannot be held. If it is not running, its stack is shown as far out as the
	first function that needs a frame pointer, and starts with "..." if cut short.

*ptrace is forbidden*
	By kernel.yama.ptrace_scope of 2 or 3, by a container, or because the program is
	setuid or not dumpable. A scope of 1 is no obstacle.

*no stack*
	The host lacks libdw, which is not sent with the proxy; Roster was built without
	it; or the files took more than 15 s to read. The remark says which.

A host that is silent for 3 s is left out and named, with those behind it.

# A TERMINAL FOR ONE RANK

```
mpirun --terminal 3 -n 3 ./app : -n 1 gdb ./app : -n 4 ./app
```

That rank gets a pseudo-terminal on its host, with your window's size, TERM and
editing keys. Every key goes to it, Ctrl-C and Ctrl-\\ too, until it ends. If
Ctrl-Z stops the rank, the whole job is suspended until *fg*. No other rank reads
standard input.

Its output and errors go to your terminal, whatever the options for output and
the redirections. So *> log* moves only the other ranks' output away. Otherwise
their lines appear between its own, and wait up to a second behind a prompt.

Your terminal's modes are restored however the job ends, even if *mpirun* is
killed. So are the screen, cursor and mouse modes that the rank had switched.

If standard input is no terminal, it is typed into the rank's, which has 24 rows
of 80 columns, and that terminal's output goes to standard output.

# DEBUGGERS

*mpirun* is a starter process of the MPIR process acquisition interface, which
parallel debuggers and profilers use to find a job's ranks. The table has each
rank's host, program and pid. It is there for a tool that attaches at any time
after the ranks have started. Spawned ranks are not in it.

If a tool launches *mpirun* and sets MPIR_being_debugged, every rank is stopped
before its first instruction, whatever its MPI library. The ranks get SIGCONT when
*mpirun* returns from MPIR_Breakpoint, so the tool need not attach to all. That
function is called once more when a rank aborts, before the others are ended.

The names survive *strip*, and so do their types for *gdb*. A tool that needs
ordinary DWARF for them needs an unstripped *mpirun*. Where Yama's ptrace_scope is
above 0, the kernel may keep a tool from attaching. Roster's MPI library does not
show message queues to a debugger.

# ENVIRONMENT

Each rank gets PMI_RANK, PMI_SIZE, PMI_FD, PMI_HOSTNAME, MPI_LOCALRANKID and
MPI_LOCALNRANKS; Open MPI's and PALS's names for its rank and local rank; what
PMIx clients need; and the variables of *roster-placement*(5). Descriptors 7 and 8
are taken; a rank on this host inherits any others that *mpirun* was given.

Every rank gets the soft limits of *mpirun* on the stack and on core files
(*ulimit -s*, *ulimit -c*), as far as its host's hard limits allow.

# SEE ALSO

*mpicc*(1), *poe*(1), *roster-placement*(5), *roster-settings*(7), *ssh_config*(5)
