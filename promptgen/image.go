package promptgen

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // The formats that every vendor takes.
	_ "image/jpeg"
	_ "image/png"
	"os"
	"slices"

	_ "golang.org/x/image/webp" // And the fourth.

	"github.com/turnout-go/turnout/internal/text"
)

// The limits on a request's images.
const (
	MaxImages         = 100
	MaxImageSize      = 20 << 20
	MaxTotalImageSize = 100 << 20
)

// tokensPerImage is about what the vendors charge for a large image.
const tokensPerImage = 1600

// Image is a PNG, JPEG, GIF or WebP image. Set Path or Data. Its content tells
// its type, so a path needs no extension.
type Image struct {
	// Path is not read from JSON, which may come from someone who must not read files.
	Path string `json:"-"`
	Data []byte `json:"data,omitempty"`

	format string
}

// MediaType returns the type, such as "image/png", of an image that a handler got.
func (i Image) MediaType() string { return "image/" + i.format }

// Extension returns the usual file extension, such as ".jpg", of an image that
// a handler got.
func (i Image) Extension() string {
	if i.format == "jpeg" {
		return ".jpg"
	}
	return "." + i.format
}

// loadImages gives the request copies of its images that hold data and no path,
// so that every provider of a chain gets the same bytes.
func (r *Request) loadImages() (err error) {
	count := r.imageCount()
	if count == 0 {
		return nil
	}
	if count > MaxImages {
		return fmt.Errorf("%d images are more than the limit of %d", count, MaxImages)
	}
	var loader imageLoader
	r.Messages = slices.Clone(r.Messages)
	for i, message := range r.Messages {
		if r.Messages[i].Images, err = loader.load(message.Images); err != nil {
			return err
		}
	}
	r.Images, err = loader.load(r.Images)
	return err
}

// An imageLoader counts the images of one request.
type imageLoader struct{ count, size int }

func (l *imageLoader) load(images []Image) ([]Image, error) {
	var loaded []Image
	for _, source := range images {
		l.count++
		img, err := source.load()
		if err != nil {
			return nil, fmt.Errorf("image %d: %w", l.count, err)
		}
		if l.size += len(img.Data); l.size > MaxTotalImageSize {
			return nil, fmt.Errorf("the images together are %w", text.TooLarge(MaxTotalImageSize))
		}
		loaded = append(loaded, img)
	}
	return loaded, nil
}

func (i Image) load() (Image, error) {
	if (i.Path == "") == (len(i.Data) == 0) {
		return Image{}, errors.New("set either its path or its data")
	}
	if i.Path == "" {
		return identify(i.Data)
	}
	// Opening a pipe or a device could block for ever.
	info, err := os.Stat(i.Path)
	if err != nil {
		return Image{}, err
	}
	if !info.Mode().IsRegular() {
		return Image{}, fmt.Errorf("%s is not a file", i.Path)
	}
	data, err := text.ReadFile(i.Path, MaxImageSize)
	if err != nil {
		return Image{}, fmt.Errorf("%s: %w", i.Path, err)
	}
	img, err := identify(data)
	if err != nil {
		return Image{}, fmt.Errorf("%s: %w", i.Path, err)
	}
	return img, nil
}

func identify(data []byte) (Image, error) {
	if len(data) > MaxImageSize {
		return Image{}, text.TooLarge(MaxImageSize)
	}
	_, format, err := image.DecodeConfig(bytes.NewReader(data))
	// The program may have registered other formats for uses of its own.
	isWhole, accepted := wholeFileChecks[format]
	if !accepted {
		return Image{}, errors.New("not a PNG, JPEG, GIF or WebP image")
	}
	if err != nil || !isWhole(data) {
		return Image{}, fmt.Errorf("a %s image that is damaged or cut short", format)
	}
	return Image{Data: data, format: format}, nil
}

// wholeFileChecks tells, for each format, whether a file with a sound header
// has its end too.
var wholeFileChecks = map[string]func(data []byte) bool{
	"png":  hasTrailer("IEND"),
	"jpeg": hasTrailer("\xff\xd9"),
	"gif":  hasTrailer("\x00;"),
	"webp": hasDeclaredLength,
}

func hasTrailer(trailer string) func([]byte) bool {
	return func(data []byte) bool { return bytes.Contains(data, []byte(trailer)) }
}

// hasDeclaredLength reads a RIFF header: a tag, then the length of the rest.
func hasDeclaredLength(data []byte) bool {
	const tagSize, headerSize = 4, 8
	return int64(binary.LittleEndian.Uint32(data[tagSize:])) <= int64(len(data)-headerSize)
}
