package bucket

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// S3 takes up to 10,000 parts of 5 MiB to 5 GiB. Parts that double in size after
// each thousand reach 5 TiB within those limits, and keep small uploads small in memory.
const (
	firstPartBytes = 8 << 20
	partsPerSize   = 1000
	maxParts       = 10_000
)

func partBytes(partsBefore int) int64 { return firstPartBytes << (partsBefore / partsPerSize) }

// digest lets the store refuse bytes that were damaged on the way.
func digest(content []byte) *string {
	sum := md5.Sum(content)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func (b *s3Bucket) putInput(name string, content []byte) *s3.PutObjectInput {
	return &s3.PutObjectInput{Bucket: b.bucket, Key: b.key(name), Body: bytes.NewReader(content), ContentMD5: digest(content)}
}

// attemptKey marks an object with the call that created it.
const attemptKey = "attempt"

func (b *s3Bucket) Create(ctx context.Context, name string, content []byte) error {
	return attempt(ctx, b, "create", name, func() error {
		in := b.putInput(name, content)
		in.IfNoneMatch, in.Metadata = aws.String("*"), map[string]string{attemptKey: rand.Text()}
		_, err := request(ctx, b, len(content), b.client.PutObject, in)
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		// If an answer was lost, the retry has met this call's own object.
		head, err := request(ctx, b, 0, b.client.HeadObject, &s3.HeadObjectInput{Bucket: b.bucket, Key: in.Key})
		if _, gone := errors.AsType[*types.NotFound](err); gone || err == nil && head.Metadata[attemptKey] != in.Metadata[attemptKey] {
			return fs.ErrExist
		}
		return err
	})
}

func (b *s3Bucket) Put(ctx context.Context, name string, content io.Reader) error {
	return attempt(ctx, b, "write", name, func() error {
		var part bytes.Buffer
		if _, err := part.ReadFrom(io.LimitReader(content, partBytes(0))); err != nil {
			return err
		}
		if int64(part.Len()) < partBytes(0) {
			_, err := request(ctx, b, part.Len(), b.client.PutObject, b.putInput(name, part.Bytes()))
			return err
		}
		upload, err := request(ctx, b, 0, b.client.CreateMultipartUpload, &s3.CreateMultipartUploadInput{Bucket: b.bucket, Key: b.key(name)})
		if err != nil {
			return err
		}
		if err = b.putParts(ctx, b.key(name), upload.UploadId, &part, content); err != nil {
			_ = b.abort(ctx, b.key(name), upload.UploadId) // DiscardUnfinished frees what this cannot
		}
		return err
	})
}

// putParts sends part and then the rest, and completes the upload.
func (b *s3Bucket) putParts(ctx context.Context, key, upload *string, part *bytes.Buffer, rest io.Reader) error {
	var sent types.CompletedMultipartUpload
	for part.Len() > 0 {
		if len(sent.Parts) == maxParts {
			return errors.New("it is larger than an object may be")
		}
		number := aws.Int32(int32(len(sent.Parts) + 1))
		out, err := request(ctx, b, part.Len(), b.client.UploadPart, &s3.UploadPartInput{
			Bucket: b.bucket, Key: key, UploadId: upload, PartNumber: number,
			Body: bytes.NewReader(part.Bytes()), ContentMD5: digest(part.Bytes()),
		})
		if err != nil {
			return err
		}
		sent.Parts = append(sent.Parts, types.CompletedPart{ETag: out.ETag, PartNumber: number})
		part.Reset()
		if _, err := part.ReadFrom(io.LimitReader(rest, partBytes(len(sent.Parts)))); err != nil {
			return err
		}
	}
	_, err := request(ctx, b, 0, b.client.CompleteMultipartUpload,
		&s3.CompleteMultipartUploadInput{Bucket: b.bucket, Key: key, UploadId: upload, MultipartUpload: &sent})
	return err
}

func (b *s3Bucket) abort(ctx context.Context, key, upload *string) error {
	_, err := request(ctx, b, 0, b.client.AbortMultipartUpload, &s3.AbortMultipartUploadInput{Bucket: b.bucket, Key: key, UploadId: upload})
	return err
}

func (b *s3Bucket) DiscardUnfinished(ctx context.Context, before time.Time) error {
	in := &s3.ListMultipartUploadsInput{Bucket: b.bucket, Prefix: &b.prefix}
	for {
		page, err := request(ctx, b, 0, b.client.ListMultipartUploads, in)
		for i := 0; err == nil && i < len(page.Uploads); i++ {
			if upload := page.Uploads[i]; aws.ToTime(upload.Initiated).Before(before) {
				err = b.abort(ctx, upload.Key, upload.UploadId)
			}
		}
		if err != nil {
			return &Error{"abort the unfinished uploads to", b.String(), "", err}
		}
		if in.KeyMarker, in.UploadIdMarker = page.NextKeyMarker, page.NextUploadIdMarker; !aws.ToBool(page.IsTruncated) {
			return nil
		}
	}
}
