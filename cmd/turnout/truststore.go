package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/turnout-go/turnout/config"
)

const trustVersion = 1

// A trustRecord is what the user has allowed one config file. Each has a file of
// its own, so that two commands never write the same one.
type trustRecord struct {
	Version int    `json:"version"`
	File    string `json:"file"`
	// Settings holds digests, as a value may be a key.
	Settings []string `json:"settings"`
}

func digest(setting config.Setting) string {
	encoded, _ := json.Marshal([]any{setting.Path, setting.Value}) // A setting is plain data.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

func trustRecordOf(configPath string) (path string, record trustRecord, err error) {
	// The folder is resolved and the file is not: a link in another repository
	// must not borrow this file's trust for its own relative paths.
	folder, err := os.Getwd()
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return "", record, err
	}
	record = trustRecord{Version: trustVersion, File: filepath.Join(folder, configPath), Settings: []string{}}
	dir, err := userDir("XDG_STATE_HOME", filepath.Join(".local", "state"))
	return filepath.Join(dir, "trust", fmt.Sprintf("%x.json", sha256.Sum256([]byte(record.File)))), record, err
}

func loadTrust(configPath string) ([]string, error) {
	path, record, err := trustRecordOf(configPath)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err == nil && record.Version != trustVersion {
		err = fmt.Errorf("version %d, from a newer turnout", record.Version)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return record.Settings, nil
}

func saveTrust(configPath string, settings []config.Setting) error {
	path, record, err := trustRecordOf(configPath)
	if err != nil {
		return err
	}
	for _, setting := range settings {
		record.Settings = append(record.Settings, digest(setting))
	}
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
