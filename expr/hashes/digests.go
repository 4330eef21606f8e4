package hashes

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash"
	"hash/crc32"

	"accel/expr"
)

func init() {
	for name, algorithm := range map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New} {
		expr.Register(expr.Function{
			Name: name, Signature: "binary -> string",
			Bind: func(*expr.Binding) (expr.Body, error) {
				return expr.Unary(inHex(algorithm())), nil
			},
		})
	}
	expr.Register(
		expr.Function{Name: "sha2", Signature: "binary, int -> string", Bind: bindSHA2},
		expr.Function{Name: "crc32", Signature: "binary -> bigint",
			Bind: expr.Stateless(expr.Unary(func(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }))},
	)
}

func inHex(digest hash.Hash) func([]byte) []byte {
	var sum, text []byte
	return func(data []byte) []byte {
		digest.Reset()
		_, _ = digest.Write(data)
		sum = digest.Sum(sum[:0])
		text = hex.AppendEncode(text[:0], sum)
		return text
	}
}

func bindSHA2(*expr.Binding) (expr.Body, error) {
	byBits := map[int32]func([]byte) []byte{
		0: inHex(sha256.New()), 224: inHex(sha256.New224()), 256: inHex(sha256.New()),
		384: inHex(sha512.New384()), 512: inHex(sha512.New()),
	}
	return expr.CheckedBinary(func(data []byte, bits int32) ([]byte, expr.Outcome) {
		if digest := byBits[bits]; digest != nil {
			return digest(data), expr.OK
		}
		return nil, expr.Null
	}), nil
}
