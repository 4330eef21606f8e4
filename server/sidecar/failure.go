package sidecar

import (
	"errors"
	"io/fs"
	"syscall"

	"accel/fault"
	"accel/memory"
	"accel/proto/accelpb"
	"accel/server"
	"accel/substrait"
)

// describe converts an error into a Failure, whose kind tells the plugin which of Spark's exceptions to throw.
func describe(err error) *accelpb.Failure {
	failure := &accelpb.Failure{Message: server.ValidUTF8(err.Error())}
	if query, ok := errors.AsType[*fault.Query](err); ok {
		failure.Kind, failure.Condition, failure.Site = accelpb.Failure_KIND_QUERY, query.Condition, query.Site
		failure.Parameters = map[string]string{}
		for name, value := range query.Parameters {
			failure.Parameters[name] = server.ValidUTF8(value)
		}
		for _, operand := range query.Operands {
			failure.Operands = append(failure.Operands, substrait.EncodeLiteral(operand.Type, operand.Value))
		}
	} else if _, ok := errors.AsType[*memory.ExhaustedError](err); ok {
		failure.Kind = accelpb.Failure_KIND_OUT_OF_MEMORY
	} else if fetch, ok := errors.AsType[*fault.Fetch](err); ok {
		failure.Kind, failure.Node, failure.Block = accelpb.Failure_KIND_FETCH, fetch.Node, fetch.Block
	} else if file, ok := errors.AsType[*fault.File](err); ok {
		failure.Kind, failure.Uri = accelpb.Failure_KIND_READ_FILE, file.URI
		if errors.Is(err, fs.ErrNotExist) {
			failure.Kind = accelpb.Failure_KIND_FILE_NOT_FOUND
		}
	} else if _, ok := errors.AsType[*fs.PathError](err); ok || errors.As(err, new(syscall.Errno)) {
		failure.Kind = accelpb.Failure_KIND_IO
	}
	return failure
}
