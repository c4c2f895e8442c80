<?xml version="1.0" encoding="utf-8"?>
<testing-report run-id="3" judge-id="0" status="CE" scoring="ACM" run-tests="0" judge-uuid="ba9fc486-25e3-48f0-90a7-12315457879b" contest-id="1" compile-error="yes" tests-passed="0" >
  <uuid>5deb2c1c-3342-4193-bc2b-9334b5e0ba48</uuid>
  <compiler_output>f6497d1d6b4d6ac1b.c: In function 'main':
f6497d1d6b4d6ac1b.c:1:24: error: 'x' undeclared (first use in this function)
    1 | int main(void){ return x &lt; &quot;é&quot;; }
      |                        ^
f6497d1d6b4d6ac1b.c:1:24: note: each undeclared identifier is reported only once for each function it appears in
</compiler_output>
</testing-report>
