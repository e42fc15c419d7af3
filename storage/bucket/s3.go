package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	// A request, with its retries, may take defaultTimeout and as long as its bytes
	// need at the slowest rate.
	defaultTimeout        = 15 * time.Second
	slowestBytesPerSecond = 256 << 10
	maxAttempts           = 4
	maxBackoff            = time.Second
	maxIdleConnections    = 64
)

var errSilent = errors.New("the store did not answer in time")

// s3Bucket is a prefix of a bucket of an S3-compatible store.
type s3Bucket struct {
	client *s3.Client
	bucket *string
	// prefix is empty, or ends with a slash.
	prefix  string
	timeout time.Duration
}

// s3Location is s3://bucket/prefix?endpoint=URL&region=NAME&timeout=15s.
type s3Location struct {
	bucket, prefix, endpoint, region string
	timeout                          time.Duration
}

// parseS3 never quotes the location in an error, since someone may have put a secret in it.
func parseS3(location string) (s3Location, error) {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Host == "" || parsed.Port() != "" || parsed.User != nil || parsed.Fragment != "" {
		return s3Location{}, errors.New("an S3 location is s3://bucket/prefix; " +
			"the store's address goes in AWS_ENDPOINT_URL, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	l := s3Location{bucket: parsed.Host, timeout: defaultTimeout}
	if prefix := path.Clean("/" + parsed.Path); prefix != "/" {
		l.prefix = prefix[1:] + "/"
	}
	for option, values := range parsed.Query() {
		switch option {
		case "endpoint":
			l.endpoint = values[0]
		case "region":
			l.region = values[0]
		case "timeout":
			if l.timeout, err = time.ParseDuration(values[0]); err != nil || l.timeout <= 0 {
				return l, errors.New("the timeout of an S3 location is a duration, such as 30s")
			}
		default:
			return l, errors.New("an S3 location takes only the options endpoint, region and timeout")
		}
	}
	return l, nil
}

func openS3(ctx context.Context, location string) (Bucket, error) {
	l, err := parseS3(location)
	if err != nil {
		return nil, err
	}
	// One silent connection must leave time to try another.
	transport := awshttp.NewBuildableClient().
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = l.timeout / 3 }).
		WithTransportOptions(func(t *http.Transport) {
			t.ResponseHeaderTimeout, t.MaxIdleConnsPerHost = l.timeout/2, maxIdleConnections
		})
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("could not read the settings for S3: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(l.region, o.Region, "us-east-1")
		if l.endpoint != "" {
			o.BaseEndpoint = &l.endpoint
		}
		// Other stores seldom have a host name for each bucket, or Amazon's newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.AddWithErrorCodes(retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.MaxBackoff, r.RateLimiter = maxAttempts, maxBackoff, ratelimit.None
		}), "ConditionalRequestConflict")
	})
	return &s3Bucket{client: client, bucket: &l.bucket, prefix: l.prefix, timeout: l.timeout}, nil
}

func (b *s3Bucket) String() string { return strings.TrimSuffix("s3://"+*b.bucket+"/"+b.prefix, "/") }

func (b *s3Bucket) key(name string) *string { return aws.String(b.prefix + name) }

func (b *s3Bucket) timeFor(bytes int64) time.Duration {
	return b.timeout + time.Duration(bytes/slowestBytesPerSecond)*time.Second
}

// request makes one call of the SDK, which sends so many bytes, within its time.
func request[In, Out any](ctx context.Context, b *s3Bucket, bytes int,
	call func(context.Context, In, ...func(*s3.Options)) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, b.timeFor(int64(bytes)), errSilent)
	defer cancel()
	out, err := call(ctx, in)
	if err != nil && ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	return out, translate(err)
}

// translate gives the answers that callers act on their portable form, and drops
// the SDK's account of its attempts from the rest.
func translate(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return err
	}
	switch refusal.ErrorCode() {
	case "NoSuchKey":
		return fs.ErrNotExist
	case "PreconditionFailed":
		return fs.ErrExist
	case "InvalidRange":
		return io.ErrUnexpectedEOF
	}
	return refusal
}

func (b *s3Bucket) Get(ctx context.Context, name string, offset, length int64) (content []byte, err error) {
	in := &s3.GetObjectInput{Bucket: b.bucket, Key: b.key(name)}
	if length != ToEnd {
		in.Range = aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1))
	} else if offset > 0 {
		in.Range = aws.String(fmt.Sprintf("bytes=%d-", offset))
	}
	err = attempt(ctx, b, "read", name, func() (err error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		silence := time.AfterFunc(b.timeout, func() { cancel(errSilent) })
		defer silence.Stop()
		// The SDK does not retry once the body has begun.
		for tries, broken := 0, true; broken && tries < maxAttempts; tries++ {
			content, broken, err = b.download(ctx, in, length, silence)
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		return nil
	})
	return content, err
}

// download puts off the timer for as long as bytes arrive at the slowest rate. It
// reports whether the connection broke part of the way through.
func (b *s3Bucket) download(ctx context.Context, in *s3.GetObjectInput, length int64, silence *time.Timer) (content []byte, broken bool, err error) {
	out, err := b.client.GetObject(ctx, in)
	if err != nil {
		return nil, false, translate(err)
	}
	defer func() { _ = out.Body.Close() }()
	switch size := aws.ToInt64(out.ContentLength); {
	case out.ContentLength == nil || in.Range != nil && out.ContentRange == nil:
		return nil, false, errors.New("the store did not say which bytes it sent")
	case length == ToEnd:
		length = size
	case size < length:
		return nil, false, io.ErrUnexpectedEOF
	}
	content = make([]byte, length)
	for rest := content; len(rest) > 0; silence.Reset(b.timeout) {
		read, err := io.ReadFull(out.Body, rest[:min(len(rest), slowestBytesPerSecond)])
		if rest = rest[read:]; err != nil {
			// It is not wrapped, because a lost connection does not mean that the object is short.
			return nil, true, errors.New("the connection broke: " + err.Error())
		}
	}
	return content, false, nil
}

func (b *s3Bucket) List(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		in := &s3.ListObjectsV2Input{Bucket: b.bucket, Prefix: b.key(prefix)}
		for {
			page, err := request(ctx, b, 0, b.client.ListObjectsV2, in)
			if err == nil && aws.ToBool(page.IsTruncated) && aws.ToString(page.NextContinuationToken) == "" {
				err = errors.New("the store cut the list short")
			}
			if err != nil {
				yield(Entry{}, &Error{"list", b.String(), prefix, err})
				return
			}
			for _, object := range page.Contents {
				name := strings.TrimPrefix(aws.ToString(object.Key), b.prefix)
				isFolder := name == "" || strings.HasSuffix(name, "/")
				if !isFolder && !yield(Entry{name, aws.ToInt64(object.Size), aws.ToTime(object.LastModified)}, nil) {
					return
				}
			}
			if in.ContinuationToken = page.NextContinuationToken; !aws.ToBool(page.IsTruncated) {
				return
			}
		}
	}
}

func (b *s3Bucket) Delete(ctx context.Context, name string) error {
	return attempt(ctx, b, "delete", name, func() error {
		_, err := request(ctx, b, 0, b.client.DeleteObject, &s3.DeleteObjectInput{Bucket: b.bucket, Key: b.key(name)})
		return unlessMissing(err)
	})
}
