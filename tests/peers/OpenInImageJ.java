// Opens each file as ImageJ does, and prints a line of JSON with what it would show.
import ij.IJ;
import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;
import ij.process.ImageProcessor;
import java.io.File;
import java.util.Arrays;
import java.util.StringJoiner;

public class OpenInImageJ {
  public static void main(String[] paths) {
    for (String path : paths) {
      IJ.redirectErrorMessages(true);
      ImagePlus image = new Opener().openImage(new File(path).getAbsolutePath());
      System.out.println("shown: " + (image == null ? "null" : describe(image)));
    }
    System.exit(0);
  }

  static String describe(ImagePlus image) {
    Calibration scale = image.getCalibration();
    StringJoiner slices = new StringJoiner(",", "[", "]");
    for (int i = 1; i <= image.getStackSize(); i++) {
      ImageProcessor slice = image.getStack().getProcessor(i);
      double[] values = new double[slice.getPixelCount()];
      Arrays.setAll(values, at -> image.getBitDepth() == 24
          ? slice.get(at) & 0xFFFFFF : scale.getCValue((double) slice.getf(at)));
      slices.add(Arrays.toString(values));
    }
    double[] steps = {scale.pixelWidth, scale.pixelDepth, scale.frameInterval};
    // A composite applies its channels' ranges only once it is drawn.
    double[] range = image.isComposite()
        ? new double[] {image.getLuts()[0].min, image.getLuts()[0].max}
        : new double[] {image.getDisplayRangeMin(), image.getDisplayRangeMax()};
    StringJoiner tops = new StringJoiner(",", "[", "]");
    for (ij.process.LUT table : image.getLuts()) tops.add("" + (table.getRGB(255) & 0xFFFFFF));
    return String.format(
        "{\"slices\": %s, \"axes\": %s, \"steps\": %s, \"unit\": %s, \"range\": %s, \"tops\": %s}",
        slices, Arrays.toString(image.getDimensions()), Arrays.toString(steps),
        Arrays.toString(scale.getUnit().chars().toArray()), Arrays.toString(range), tops);
  }
}
