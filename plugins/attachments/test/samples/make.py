# Makes the samples beside it. Needs: pip install pillow reportlab pypdf cryptography
from PIL import Image, ImageDraw, ImageOps
from pypdf import PdfWriter
from reportlab.pdfgen.canvas import Canvas


def quarters(width, height):
    """Red and green above, blue and white below."""
    image = Image.new("RGB", (width, height), "white")
    draw, x, y = ImageDraw.Draw(image), width // 2, height // 2
    for box, colour in [((0, 0, x, y), "red"), ((x, 0, width, y), "lime"), ((0, y, x, height), "blue")]:
        draw.rectangle(box, fill=colour)
    return image


def pdf(name, pages):
    canvas = Canvas(name, invariant=True, pageCompression=1)
    for lines in pages:
        for index, line in enumerate(lines):
            canvas.drawString(40, 800 - 14 * index, line)
        canvas.showPage()
    canvas.save()


small = quarters(48, 32)
for kind in ["png", "jpg", "webp", "gif", "bmp"]:
    small.save(f"small.{kind}")
small.save("animated.gif", save_all=True, append_images=[Image.new("RGB", small.size)])
quarters(9000, 90).save("wide.png")
quarters(3000, 60).save("wide.webp", lossless=True)
Image.new("1", (12000, 12000)).save("bomb.png", optimize=True)

# Each is stored so that its EXIF orientation turns it back into `small`.
T = Image.Transpose
for orientation, stored in enumerate([T.FLIP_LEFT_RIGHT, T.ROTATE_180, T.FLIP_TOP_BOTTOM, T.TRANSPOSE, T.ROTATE_90, T.TRANSVERSE, T.ROTATE_270], 2):
    exif = Image.Exif()
    exif[274] = orientation
    small.transpose(stored).save(f"turned-{orientation}.jpg", exif=exif, optimize=True)
    assert ImageOps.exif_transpose(Image.open(f"turned-{orientation}.jpg")).getpixel((40, 4))[0] < 50

pdf("report.pdf", [["Quarterly report", "Café sales rose."], ["The second page."]])
pdf("long.pdf", [[f"Page {page}, line {line}: {'words ' * 12}" for line in range(50)] for page in range(1, 16)])
small.save("scan.pdf")
locked = PdfWriter(clone_from="report.pdf")
locked.encrypt("secret", algorithm="AES-256")
locked.write("locked.pdf")
