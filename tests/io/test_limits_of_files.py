"""Archives and XML cannot write to disk, expand entities or fill the memory."""

import gzip
import io
import struct
import tarfile
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import scipy.io

from ergmlab.errors import GraphFileError, LimitError
from ergmlab.io import sources
from ergmlab.io.reading import read_graphs


def zipped(members, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_the_name_of_a_member_is_only_a_name(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "a.zip").write_bytes(zipped({"../up.csv": "1,2\n"}))
    assert read_graphs(tmp_path / "inner" / "a.zip").names == ["up"]
    assert [path.name for path in tmp_path.rglob("*")] == ["inner", "a.zip"]


def test_links_in_a_tar_file_are_not_followed(tmp_path):
    (tmp_path / "outside.csv").write_text("1,2\n")
    link = tarfile.TarInfo("g.csv")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "outside.csv")
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(link)
    with pytest.raises(GraphFileError, match="no graph file"):
        read_graphs(tmp_path / "a.tar")


def test_unpacking_stops_when_the_memory_would_run_out(monkeypatch):
    asked = SimpleNamespace(most=0)

    def with_one_megabyte(n_bytes, job, _advice):
        asked.most = n_bytes
        if n_bytes > 2**20:
            raise LimitError(job)

    monkeypatch.setattr(sources, "require_memory", with_one_megabyte)
    monkeypatch.setattr(sources, "_LARGEST_READ", 2**17)
    content = b"1 2\n" * 2**20
    for data in (gzip.compress(content, 1), zipped({"g.txt": content})):
        with pytest.raises(LimitError):
            read_graphs(io.BytesIO(data))
        assert asked.most < len(content)


def test_archives_that_have_no_bound_are_refused():
    with pytest.raises(GraphFileError, match="unusual compression"):
        read_graphs(io.BytesIO(zipped({"g.txt": "1 2\n"}, zipfile.ZIP_BZIP2)))
    data = b"1 2\n"
    for _ in range(8):
        data = zipped({"inner.zip": data})
    with pytest.raises(GraphFileError, match="nested"):
        read_graphs(io.BytesIO(data))


def test_entities_are_refused_in_gexf_and_in_workbooks():
    declaration = '<!DOCTYPE x [<!ENTITY a "1">]>'
    with pytest.raises(GraphFileError, match="entities"):
        read_graphs(io.StringIO(f"{declaration}<gexf><graph><node id='&a;'/></graph></gexf>"))
    pd.DataFrame({"source": [1], "target": [2]}).to_excel(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert len(read_graphs(io.BytesIO(zipped(parts))).edges.low) == 1
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = declaration.encode() + parts[sheet].replace(b"<v>1</v>", b"<v>&a;</v>")
    with pytest.raises(GraphFileError, match="not a readable Excel"):
        read_graphs(io.BytesIO(zipped(parts)))


def test_a_matlab_cell_array_cannot_declare_more_than_it_holds():
    cells = np.empty((1, 1), object)
    cells[0, 0] = np.eye(2)
    scipy.io.savemat(stream := io.BytesIO(), {"c": cells})
    data = stream.getvalue()
    with pytest.raises(GraphFileError, match="declared shape"):
        read_graphs(io.BytesIO(data[:160] + struct.pack("<2i", 10**5, 10**5) + data[168:]))
