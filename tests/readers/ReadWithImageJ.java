// Prints a line of what ImageJ sees in each file that standard input names.
import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;

public class ReadWithImageJ {
    static String describe(ImagePlus image) {
        int samples = 0;
        for (int slice = 1; slice <= image.getStackSize(); slice++) {
            Object pixels = image.getStack().getPixels(slice);
            if (pixels instanceof int[])
                pixels = Arrays.stream((int[]) pixels).map(rgb -> rgb & 0xffffff).toArray();
            samples = 31 * samples + Arrays.deepHashCode(new Object[] {pixels});
        }
        Calibration scale = image.getCalibration();
        ImageProcessor first = image.getProcessor();
        return String.format("%s %d-bit\t%d\t%.5g %.5g %.5g %s\t%b",
            Arrays.toString(image.getDimensions()), image.getBitDepth(), samples, scale.pixelWidth,
            scale.pixelHeight, scale.pixelDepth, scale.getUnit(), first.isInvertedLut());
    }

    public static void main(String[] arguments) throws Exception {
        PrintStream results = System.out;
        System.setOut(System.err);
        BufferedReader names = new BufferedReader(new InputStreamReader(System.in));
        for (String name; (name = names.readLine()) != null;) {
            String line;
            try {
                line = describe(new Opener().openImage(name));
            } catch (Throwable cannot) {
                line = "";
            }
            results.println(line);
        }
        System.exit(0);
    }
}
