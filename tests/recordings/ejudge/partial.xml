<?xml version="1.0" encoding="utf-8"?>
<testing-report run-id="0" judge-id="1" status="PT" scoring="KIROV" run-tests="5" judge-uuid="d5c74864-1eaf-49b5-ad6f-f8b9e714e1a2" contest-id="2" real-time-available="yes" max-memory-used-available="yes" correct-available="yes" score="20" max-score="100" tests-passed="1" time-limit-ms="1000" real-time-limit-ms="2000" marked-flag="no" verdict-bits="17" >
  <uuid>793eacfb-fcc8-447b-a16a-1394d72fde25</uuid>
  <host>vm</host>
  <cpu-model>AMD EPYC</cpu-model>
  <cpu-mhz>2596.134</cpu-mhz>
  <compiler_output></compiler_output>
  <tests>
    <test num="1" status="OK" time="2" real-time="3" max-memory-used="405504" nominal-score="20" score="20"  checker-comment="OK" >
  <program-stats-str>{ utime=2, stime=0, ptime=2, rtime=3, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</program-stats-str>
  <checker-stats-str>{ utime=0, stime=2, ptime=2, rtime=3, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</checker-stats-str>
      <input original-size="5" size="5">1
1

</input>
      <output original-size="2" size="2">2
</output>
      <correct original-size="2" size="2">2
</correct>
      <stderr original-size="0" size="0"></stderr>
      <checker original-size="3" size="3">OK
</checker>
    </test>
    <test num="2" status="WA" time="2" real-time="3" max-memory-used="405504" nominal-score="20" score="0"  checker-comment="Answers do not match: output: 77, correct: 5" >
  <program-stats-str>{ utime=0, stime=2, ptime=2, rtime=3, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</program-stats-str>
  <checker-stats-str>{ utime=3, stime=0, ptime=3, rtime=5, maxvsz=413696, maxrss=3502080, nvcsw=1, nivcsw=1 }</checker-stats-str>
      <input original-size="4" size="4">2
3
</input>
      <output original-size="3" size="3">77
</output>
      <correct original-size="2" size="2">5
</correct>
      <stderr original-size="0" size="0"></stderr>
      <checker original-size="45" size="45">Answers do not match: output: 77, correct: 5
</checker>
    </test>
    <test num="3" status="WA" time="2" real-time="4" max-memory-used="458752" nominal-score="20" score="0"  checker-comment="Answers do not match: output: 77, correct: 0" >
  <program-stats-str>{ utime=2, stime=0, ptime=2, rtime=4, maxvsz=458752, maxrss=3502080, nvcsw=1, nivcsw=1 }</program-stats-str>
  <checker-stats-str>{ utime=3, stime=0, ptime=3, rtime=4, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</checker-stats-str>
      <input original-size="5" size="5">-4
4
</input>
      <output original-size="3" size="3">77
</output>
      <correct original-size="2" size="2">0
</correct>
      <stderr original-size="0" size="0"></stderr>
      <checker original-size="45" size="45">Answers do not match: output: 77, correct: 0
</checker>
    </test>
    <test num="4" status="WA" time="2" real-time="4" max-memory-used="405504" nominal-score="20" score="0"  checker-comment="Answers do not match: output: 77, correct: 8" >
  <program-stats-str>{ utime=2, stime=0, ptime=2, rtime=4, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</program-stats-str>
  <checker-stats-str>{ utime=3, stime=0, ptime=3, rtime=4, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</checker-stats-str>
      <input original-size="4" size="4">4
4
</input>
      <output original-size="3" size="3">77
</output>
      <correct original-size="2" size="2">8
</correct>
      <stderr original-size="0" size="0"></stderr>
      <checker original-size="45" size="45">Answers do not match: output: 77, correct: 8
</checker>
    </test>
    <test num="5" status="WA" time="3" real-time="5" max-memory-used="405504" nominal-score="20" score="0"  checker-comment="Answers do not match: output: 77, correct: 5730" >
  <program-stats-str>{ utime=0, stime=3, ptime=3, rtime=5, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=2 }</program-stats-str>
  <checker-stats-str>{ utime=0, stime=2, ptime=2, rtime=3, maxvsz=405504, maxrss=3502080, nvcsw=1, nivcsw=1 }</checker-stats-str>
      <input original-size="10" size="10">1231
4499
</input>
      <output original-size="3" size="3">77
</output>
      <correct original-size="4" size="4">5730</correct>
      <stderr original-size="0" size="0"></stderr>
      <checker original-size="48" size="48">Answers do not match: output: 77, correct: 5730
</checker>
    </test>
  </tests>
</testing-report>
