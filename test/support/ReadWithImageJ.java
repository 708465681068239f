// For each file named, writes <file>.imagej: the planes, rows and columns that ImageJ shows, then their
// values, all as big-endian doubles. A file that ImageJ refuses gets none. Prints ImageJ's version last.

import ij.ImageJ;
import ij.ImagePlus;
import ij.io.Opener;
import ij.process.ImageProcessor;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;

public class ReadWithImageJ {
    public static void main(String[] paths) throws IOException {
        for (String path : paths) {
            ImagePlus image = new Opener().openImage(path);
            if (image != null) {
                try (DataOutputStream out = new DataOutputStream(new FileOutputStream(path + ".imagej"))) {
                    write(image, out);
                }
            }
        }
        System.out.println(ImageJ.VERSION);
    }

    static void write(ImagePlus image, DataOutputStream out) throws IOException {
        int channels = image.getType() == ImagePlus.COLOR_RGB ? 3 : 1;
        int planes = image.getStackSize() * channels;
        out.writeDouble(planes);
        out.writeDouble(image.getHeight());
        out.writeDouble(image.getWidth());
        for (int plane = 0; plane < planes; plane++) {
            ImageProcessor slice = image.getStack().getProcessor(1 + plane / channels);
            for (int i = 0; i < slice.getPixelCount(); i++) {
                int shift = 16 - 8 * (plane % channels);
                out.writeDouble(channels == 3 ? slice.get(i) >> shift & 255
                                              : image.getCalibration().getCValue(slice.getf(i)));
            }
        }
    }
}
