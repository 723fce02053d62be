"""Writes rows of strings and numbers as the smallest valid workbook of each format."""

import struct
import zipfile
from xml.sax.saxutils import escape

import openpyxl

PACKAGE = "http://schemas.openxmlformats.org"


def filled(row):
    return [(column, value) for column, value in enumerate(row) if value is not None]


def write_xlsx(path, rows=None, merged=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, cells in (sheets or {"Data": rows}).items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    book.save(path)
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def write_ods(path, rows):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = (
        f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">{body}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return write_zip(path, {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def write_xlsb(path, rows):
    def record(kind, data=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(data)]) + data

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(0x81) + record(0x94, struct.pack("<4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1)) + record(0x91)
    for number, row in enumerate(rows):
        sheet += record(0, struct.pack("<I", number) + bytes(21))
        for column, value in filled(row):
            place = struct.pack("<2I", column, 0)
            sheet += (
                record(6, place + wide(value))
                if isinstance(value, str)
                else record(5, place + struct.pack("<d", value))
            )
    book = record(0x9C, struct.pack("<2I", 0, 1) + wide("rId1") + wide("Data")) + record(0x90) + record(0x84)

    def links(kind, target):
        link = f'Id="rId1" Type="{PACKAGE}/officeDocument/2006/relationships/{kind}" Target="{target}"'
        return f'<Relationships xmlns="{PACKAGE}/package/2006/relationships"><Relationship {link}/></Relationships>'

    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": links("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": book,
        "xl/_rels/workbook.bin.rels": links("worksheet", "worksheets/sheet1.bin"),
        "xl/worksheets/sheet1.bin": sheet + record(0x92) + record(0x82),
    }
    return write_zip(path, parts)


def write_compound(path, name, stream):
    """The container of an xls file, and of an encrypted xlsx, with one stream of up to 4,096 bytes."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(title, kind, child, start, size):
        label = (title + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", label, len(label), kind, 1, free, free, child, start, size)

    header = struct.pack(
        "<8s16x5H6x9I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0
    )
    chain = struct.pack("<10I", 0xFFFFFFFD, end, *range(3, 10), end)
    directory = entry("Root Entry", 5, 1, end, 0) + entry(name, 2, free, 2, 4096)
    sectors = (header + bytes(4)).ljust(512, b"\xff") + chain.ljust(512, b"\xff") + directory.ljust(512, b"\0")
    path.write_bytes(sectors + stream.ljust(4096, b"\0"))
    return path


def write_xls(path, rows):
    def record(kind, data=b""):
        return struct.pack("<2H", kind, len(data)) + data

    def part(kind, records):
        return record(0x809, struct.pack("<2H12x", 0x600, kind)) + records + record(0x0A)

    def book(sheet_start):
        return part(5, record(0x85, struct.pack("<IHBB", sheet_start, 0, 4, 1) + "Data".encode("utf-16-le")))

    def cell(number, column, value):
        place = struct.pack("<3H", number, column, 0)
        if isinstance(value, str):
            return record(0x204, place + struct.pack("<HB", len(value), 1) + value.encode("utf-16-le"))
        return record(0x203, place + struct.pack("<d", value))

    cells = b"".join(cell(number, column, value) for number, row in enumerate(rows) for column, value in filled(row))
    size = record(0x200, struct.pack("<2I3H", 0, len(rows), 0, max(map(len, rows)), 0))
    return write_compound(path, "Workbook", book(len(book(0))) + part(0x10, size + cells))
