// Package vtu writes a mesh and its fields as a VTK unstructured grid, for ParaView.
package vtu

import (
	"bufio"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"slices"

	"github.com/trine-hpc/trine/internal/base/raw"
	"github.com/trine-hpc/trine/internal/mesh"
)

var cellTypes = [...]uint8{mesh.Triangle: 5, mesh.Quadrilateral: 9, mesh.Tetrahedron: 10, mesh.Hexahedron: 12}

// Write writes the cells of m, with fields on its nodes and on its cells. Values are
// binary, so none is rounded. A field of 2 components gets a third of zeros, since
// ParaView takes only those for vectors. Nothing is written if a field does not fit.
func Write(w io.Writer, m *mesh.Mesh, points, cells []mesh.Field) error {
	if err := check(points, m.NumNodes(), "nodes"); err != nil {
		return err
	}
	if err := check(cells, m.NumCells(), "cells"); err != nil {
		return err
	}
	f := file{bufio.NewWriterSize(w, 1<<20)}
	f.printf("<?xml version=\"1.0\"?>\n" +
		"<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<UnstructuredGrid>\n")
	f.printf("<Piece NumberOfPoints=\"%d\" NumberOfCells=\"%d\">\n", m.NumNodes(), m.NumCells())
	f.fields("PointData", points)
	f.fields("CellData", cells)
	f.printf("<Points>\n")
	f.field(mesh.Field{Name: "Points", Components: 3, Values: m.Coords})
	f.printf("</Points>\n<Cells>\n")
	f.cells(m)
	f.printf("</Cells>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")
	return f.Flush()
}

func check(fields []mesh.Field, count int, places string) error {
	seen := map[string]bool{}
	for _, f := range fields {
		switch {
		case f.Name == "" || seen[f.Name]:
			return fmt.Errorf("each field on the %s needs a name of its own, but one is called %q", places, f.Name)
		case f.Components < 1 || len(f.Values)%f.Components != 0 || len(f.Values)/f.Components != count:
			return fmt.Errorf("field %q has %d values, which is not %d for each of %d %s", f.Name, len(f.Values), f.Components, count, places)
		}
		seen[f.Name] = true
	}
	return nil
}

// A file drops the errors of its writes, since Flush returns the first.
type file struct{ *bufio.Writer }

func (f file) printf(format string, args ...any) { _, _ = fmt.Fprintf(f, format, args...) }

func (f file) attribute(name, value string) {
	f.printf(" %s=\"", name)
	_ = xml.EscapeText(f, []byte(value))
	f.printf("\"")
}

// fields marks the first scalar and the first vector as those to show.
func (f file) fields(element string, fields []mesh.Field) {
	f.printf("<%s", element)
	roles := map[int]string{1: "Scalars", 3: "Vectors"}
	for _, field := range fields {
		if role, ok := roles[width(field)]; ok {
			f.attribute(role, field.Name)
			delete(roles, width(field))
		}
	}
	f.printf(">\n")
	for _, field := range fields {
		f.field(field)
	}
	f.printf("</%s>\n", element)
}

func width(field mesh.Field) int {
	if field.Components == 2 {
		return 3
	}
	return field.Components
}

func (f file) field(field mesh.Field) {
	values := field.Values
	if field.Components == 2 {
		values = make([]float64, 0, len(values)/2*3)
		for v := range slices.Chunk(field.Values, 2) {
			values = append(values, v[0], v[1], 0)
		}
	}
	f.array(field.Name, "Float64", width(field), raw.Cast[byte](values))
}

func (f file) cells(m *mesh.Mesh) {
	var connectivity [][]byte
	offsets, types, end := make([]int32, 0, m.NumCells()), make([]uint8, 0, m.NumCells()), 0
	for _, b := range m.Cells() {
		connectivity = append(connectivity, raw.Cast[byte](b.Nodes))
		for range b.Len() {
			end += b.Kind.Nodes()
			offsets, types = append(offsets, int32(end)), append(types, cellTypes[b.Kind])
		}
	}
	f.array("connectivity", "Int32", 1, connectivity...)
	f.array("offsets", "Int32", 1, raw.Cast[byte](offsets))
	f.array("types", "UInt8", 1, types)
}

// array writes the length in bytes, and then the parts, as one stream of base64. Trine's hosts are little-endian.
func (f file) array(name, kind string, components int, parts ...[]byte) {
	f.printf("<DataArray type=%q", kind)
	f.attribute("Name", name)
	if components > 1 {
		f.printf(" NumberOfComponents=\"%d\"", components)
	}
	f.printf(" format=\"binary\">\n")
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	encoder := base64.NewEncoder(base64.StdEncoding, f)
	_ = binary.Write(encoder, binary.LittleEndian, uint64(length))
	for _, part := range parts {
		_, _ = encoder.Write(part)
	}
	_ = encoder.Close()
	f.printf("\n</DataArray>\n")
}
