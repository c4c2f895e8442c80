"""Writes the inputs that each fuzz target starts from into FOLDER/TARGET.

They are made from the recordings, the samples and the manual's examples, together with the files in
seeds/ and findings/.
"""
import io
import json
import re
import shutil
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RECORDINGS = ROOT / 'tests/recordings'
SAMPLE = ROOT / 'tests/samples/sum'
SEPARATOR = b'\n--8<--\n'

Seeds = Iterator[tuple[str, bytes]]


def files(folder: Path, pattern: str = '*') -> Seeds:
    for path in sorted(folder.glob(pattern)):
        yield path.name, path.read_bytes()


def examples(pages: str) -> Seeds:
    for name, page in files(ROOT / 'docs', pages):
        for number, example in enumerate(re.findall(rb'```yaml\n(.*?)```', page, re.DOTALL)):
            yield f'{name}-{number}', example


def archive() -> Seeds:
    members = [SAMPLE / 'config.yml', *sorted(SAMPLE.glob('tests/?a.*'))]
    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, 'w', method) as package:
            for path in members:
                package.writestr(str(path.relative_to(SAMPLE)), path.read_bytes())
        yield f'method-{method}', packed.getvalue()


def compare() -> Seeds:
    for name, text in files(SAMPLE / 'tests', '2*'):
        yield f'good-{name}', text + SEPARATOR + text.replace(b' ', b'\r\n')


def config() -> Seeds:
    yield from files(ROOT / 'gateway/config', 'template.yml')
    for name, text in [*examples('*/*.md'), *files(ROOT / 'deploy/examples', '*.yml')]:
        if not re.search(rb'^server:', text, re.MULTILINE):
            text += b'server: {url: "https://judge.example"}\n'
        if not re.search(rb'^backends:', text, re.MULTILINE):
            text += b'backends: [{name: a, adapter: jobe, url: "http://jobe.example"}]\n'
        yield name, text + SEPARATOR + b'secret\n'


def dmoj() -> Seeds:
    for name, text in files(RECORDINGS / 'dmoj'):
        packets = [json.dumps(step['packet']).encode()
                   for step in json.loads(text) if step['from'] == 'judge']
        bodies = map(zlib.compress, packets)
        yield name, SEPARATOR.join(packets)
        yield f'framed-{name}', SEPARATOR.join(struct.pack('>I', len(b)) + b for b in bodies)


def ejudge_report() -> Seeds:
    return files(RECORDINGS / 'ejudge')


def executors() -> Seeds:
    """Each recorded answer, in place of the first run of a conversation that is in order."""
    for judge in 'jobe', 'qingdao':
        probe = (HERE / 'seeds/executors' / f'good-{judge}').read_bytes().split(SEPARATOR)[:3]
        for name, text in files(RECORDINGS / judge):
            response = json.loads(text)['response']
            answer = f'{response["status"]} POST\n{json.dumps(response["body"])}'
            yield f'{judge}-{name}', SEPARATOR.join([*probe, answer.encode()])


def formats() -> Seeds:
    for problem in sorted((ROOT / 'tests/samples/formats').iterdir()):
        paths = [path for path in (problem, *sorted(problem.rglob('*'))) if path.is_file()]
        yield f'good-{problem.name}', SEPARATOR.join(
            f'{path.relative_to(problem.parent)}\n'.encode() + path.read_bytes() for path in paths)
    for name, packed in archive():
        yield name, b'problem.zip\n' + packed


def package_config() -> Seeds:
    yield 'good-sample', (SAMPLE / 'config.yml').read_bytes()
    yield from examples('reference/problems.md')


def policy() -> Seeds:
    return files(ROOT / 'tests/samples/solutions', '*.*')


def main(destination: Path) -> None:
    makers = {maker.__name__: maker for maker in (
        archive, compare, config, dmoj, ejudge_report, executors, formats, package_config, policy)}
    for source in (HERE / 'targets').glob('*.c'):
        target = source.stem
        seeds = [*files(HERE / 'seeds' / target), *files(HERE / 'findings' / target)]
        if target in makers:
            seeds += makers[target]()
        shutil.rmtree(destination / target, ignore_errors=True)
        (destination / target).mkdir(parents=True)
        for name, contents in seeds:
            (destination / target / name).write_bytes(contents)


if __name__ == '__main__':
    main(Path(sys.argv[1]))
