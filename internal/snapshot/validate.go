package snapshot

import (
	"errors"
	"fmt"
	"reflect"

	"replcheck/internal/facts"
)

// validate refuses JSON that has the right types but that no collector could have written.
func validate(servers []*facts.Server) error {
	if list := listWithNull(reflect.ValueOf(servers), "servers"); list != "" {
		return fmt.Errorf("a list of %s holds null", list)
	}
	for _, server := range servers {
		switch {
		case server.Name == "":
			return errors.New("a server has no name")
		case server.Unreachable == "" && server.Now.IsZero():
			return fmt.Errorf("%s has no clock reading", server.Name)
		}
	}
	return nil
}

// listWithNull names the first list, at any depth, that has a null where an object belongs.
func listWithNull(value reflect.Value, name string) string {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for _, item := range value.Seq2() {
			if item.Kind() == reflect.Pointer && item.IsNil() {
				return name
			}
			if list := listWithNull(item, name); list != "" {
				return list
			}
		}
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if !field.IsExported() {
				continue
			}
			if list := listWithNull(inner, field.Name); list != "" {
				return list
			}
		}
	}
	return ""
}
