// Package snapshot stores facts as versioned JSON, to be checked later or elsewhere.
// Secrets and row values are left out when the facts are collected, not here.
package snapshot

import (
	"encoding/json"
	"fmt"

	"replcheck/internal/facts"
	"replcheck/internal/textfile"
)

// Version is the format that is written, and the newest that can be read.
const Version = 1

type header struct {
	Version int `json:"snapshot_version"`
	Tool    struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"tool"`
}

type document struct {
	header
	Servers []*facts.Server `json:"servers"`
}

// Encode gives the text of a snapshot.
func Encode(estate *facts.Estate, toolVersion string) ([]byte, error) {
	doc := document{header{Version: Version}, estate.Servers}
	doc.Tool.Name, doc.Tool.Version = "replcheck", toolVersion
	text, err := json.MarshalIndent(doc, "", " ")
	return append(text, '\n'), err
}

// Write replaces a file whole or not at all. Only its owner can read it, since it holds the servers' code.
func Write(path string, estate *facts.Estate, toolVersion string) error {
	text, err := Encode(estate, toolVersion)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return textfile.WriteAtomic(path, text, textfile.OwnerOnly)
}

// Read joins snapshots into one estate, as if their servers had been scanned together.
func Read(paths ...string) (*facts.Estate, error) {
	var servers []*facts.Server
	for _, path := range paths {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		estate, err := Decode(path, text)
		if err != nil {
			return nil, err
		}
		servers = append(servers, estate.Servers...)
	}
	return facts.Join(servers), nil
}

// Decode reads the text of one snapshot. Its errors begin with name.
func Decode(name string, text []byte) (*facts.Estate, error) {
	// The version is read first, because a newer format may not fit these types.
	var head header
	if err := textfile.DecodeJSON(name, text, &head); err != nil {
		return nil, err
	}
	switch {
	case head.Version < 1:
		return nil, fmt.Errorf("%s is not a snapshot: make one with replcheck collect", name)
	case head.Version > Version:
		return nil, fmt.Errorf("%s is a version %d snapshot, and this replcheck reads up to version %d: upgrade to replcheck %s or later",
			name, head.Version, Version, head.Tool.Version)
	}
	var doc document
	if err := textfile.DecodeJSON(name, text, &doc); err != nil {
		return nil, err
	}
	if err := validate(doc.Servers); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	return &facts.Estate{Servers: doc.Servers}, nil
}
