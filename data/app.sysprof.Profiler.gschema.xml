<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="sysprof-sp">
  <schema id="app.sysprof.Profiler" path="/app/sysprof/Profiler/">
    <key name="window-width" type="i">
      <range min="1" max="32767"/>
      <default>1280</default>
      <summary>Width of a new window</summary>
    </key>
    <key name="window-height" type="i">
      <range min="1" max="32767"/>
      <default>820</default>
      <summary>Height of a new window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether a new window is maximized</summary>
    </key>
    <key name="style" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light or dark style</summary>
    </key>
    <key name="page" type="s">
      <default>'summary'</default>
      <summary>The view that a profile opens in</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>URIs of recent captures, newest first</summary>
    </key>
    <key name="history-size" type="u">
      <range min="1" max="1000000"/>
      <default>2000</default>
      <summary>Megabytes for the runs in the history that are neither named nor pinned</summary>
    </key>
    <key name="target" type="s">
      <choices>
        <choice value="command"/>
        <choice value="processes"/>
        <choice value="system"/>
      </choices>
      <default>'command'</default>
      <summary>What to record</summary>
    </key>
    <key name="host" type="s">
      <default>''</default>
      <summary>The machine to record on, as for ssh; empty for this one</summary>
    </key>
    <key name="command" type="s">
      <default>''</default>
      <summary>The command line to launch</summary>
    </key>
    <key name="directory" type="s">
      <default>''</default>
      <summary>Where the command runs; empty for the directory of the app</summary>
    </key>
    <key name="environment" type="s">
      <default>''</default>
      <summary>Variables added for the command, quoted as in a shell</summary>
    </key>
    <key name="cgroup" type="s">
      <default>''</default>
      <summary>The control group that limits a recording of the system; empty for none</summary>
    </key>
    <key name="frequency" type="u">
      <range min="1" max="100000"/>
      <default>999</default>
      <summary>Samples per second of CPU time</summary>
    </key>
    <key name="event" type="s">
      <default>'cpu-clock'</default>
      <summary>The event to sample, by its name in perf</summary>
    </key>
    <key name="frame-pointers" type="b">
      <default>false</default>
      <summary>Whether to unwind by frame pointers alone</summary>
    </key>
    <key name="stack-size" type="u">
      <range min="1" max="63"/>
      <default>32</default>
      <summary>KiB of stack copied for each sample</summary>
    </key>
    <key name="delay" type="u">
      <range min="0" max="86400"/>
      <default>0</default>
      <summary>Seconds to wait before sampling</summary>
    </key>
    <key name="duration" type="u">
      <range min="0" max="86400"/>
      <default>0</default>
      <summary>Seconds after which a recording stops; 0 for no limit</summary>
    </key>
    <key name="counters" type="b">
      <default>true</default>
      <summary>Whether to record system counters</summary>
    </key>
    <key name="energy" type="b">
      <default>false</default>
      <summary>Whether to record the power that the processor draws</summary>
    </key>
    <key name="off-cpu" type="b">
      <default>true</default>
      <summary>Whether to record where threads wait</summary>
    </key>
    <key name="memprof" type="b">
      <default>false</default>
      <summary>Whether to record the allocations of a command</summary>
    </key>
    <key name="trace-functions" type="b">
      <default>false</default>
      <summary>Whether to record the calls of an instrumented command</summary>
    </key>
    <key name="use-trace-fd" type="b">
      <default>false</default>
      <summary>Whether to record what a command writes to SYSPROF_TRACE_FD</summary>
    </key>
    <key name="scheduler" type="b">
      <default>false</default>
      <summary>Whether to record which thread ran on which CPU</summary>
    </key>
    <key name="journal" type="b">
      <default>false</default>
      <summary>Whether to record the system’s log</summary>
    </key>
    <key name="session-bus" type="b">
      <default>false</default>
      <summary>Whether to record the messages on the session bus</summary>
    </key>
    <key name="system-bus" type="b">
      <default>false</default>
      <summary>Whether to record the messages on the system bus</summary>
    </key>
    <key name="services" type="s">
      <default>''</default>
      <summary>Bus names to record marks from, separated by spaces</summary>
    </key>
    <key name="source-maps" type="s">
      <default>''</default>
      <summary>Source trees that have moved, as OLD=NEW separated by colons</summary>
    </key>
    <key name="editor" type="s">
      <default>''</default>
      <summary>The command that opens a source file; empty for the desktop’s choice</summary>
      <description>%f stands for the file and %l for the line.</description>
    </key>
    <key name="debug-directories" type="s">
      <default>''</default>
      <summary>More directories with debug files, separated by colons</summary>
    </key>
    <key name="sysroot" type="s">
      <default>''</default>
      <summary>The root of the system that opened captures were made on</summary>
    </key>
    <key name="debuginfod" type="b">
      <default>false</default>
      <summary>Whether to fetch debug info from debuginfod servers</summary>
    </key>
    <key name="debuginfod-urls" type="s">
      <default>''</default>
      <summary>Those servers, with spaces between them; if empty, the ones in DEBUGINFOD_URLS</summary>
    </key>
  </schema>
</schemalist>
