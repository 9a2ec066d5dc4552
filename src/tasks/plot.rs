//! Line and bar charts as SVG, for a file of their own or for a page.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::support::error::{Error, Result};

const SIZE: (u32, u32) = (760, 380);
const LEGEND_WIDTH: u32 = 170;
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(90, 90, 90),
    RGBColor(200, 190, 40),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Axes<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// The words around a chart. They and the series' names are escaped, and values that are not finite are left out.
pub(crate) struct Chart<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
}

/// One colour of a chart: the points of a line, or a bar's height in each group.
pub(crate) struct Series<T> {
    pub name: String,
    pub values: Vec<T>,
}

impl Chart<'_> {
    /// A line through the `(x, y)` points of each series.
    pub fn lines(&self, series: &[Series<(f64, f64)>]) -> Result<String> {
        let finite = |series: &Series<(f64, f64)>| -> Vec<_> {
            series.values.iter().copied().filter(|(x, y)| x.is_finite() && y.is_finite()).collect()
        };
        let lines: Vec<_> = series.iter().map(finite).collect();
        let points = || lines.iter().flatten();
        render(series, |area| {
            let mut axes = self.axes(area, extent(points().map(|p| p.0)), extent(points().map(|p| p.1)), 8)?;
            for (line, colour) in lines.iter().zip(COLOURS.iter().cycle()) {
                axes.draw_series(LineSeries::new(line.iter().copied(), colour.stroke_width(2)))?;
                axes.draw_series(line.iter().map(|&point| Circle::new(point, 3, colour.filled())))?;
            }
            Ok(())
        })
    }

    /// For each of `groups`, a bar of each series side by side.
    pub fn bars(&self, groups: &[&str], series: &[Series<f64>]) -> Result<String> {
        let heights = || series.iter().flat_map(|series| &series.values).copied().filter(|height| height.is_finite());
        let padded = extent(heights().chain([0.0]));
        let bottom = if heights().any(|height| height < 0.0) { padded.start } else { 0.0 };
        let width = 0.8 / series.len() as f64;
        render(series, |area| {
            let mut axes = self.axes(area, 0.0..groups.len().max(1) as f64, bottom..padded.end, 0)?;
            for (index, (series, colour)) in series.iter().zip(COLOURS.iter().cycle()).enumerate() {
                let bars = series.values.iter().take(groups.len()).enumerate().filter(|(_, height)| height.is_finite());
                axes.draw_series(bars.map(|(group, &height)| {
                    let left = group as f64 + 0.1 + index as f64 * width;
                    Rectangle::new([(left, 0.0), (left + 0.92 * width, height)], colour.filled())
                }))?;
            }
            let centred = TextStyle::from((FONT, 15)).pos(Pos::new(HPos::Center, VPos::Top));
            for (group, name) in groups.iter().enumerate() {
                let (x, y) = axes.backend_coord(&(group as f64 + 0.5, bottom));
                area.draw_text(name, &centred, (x, y + 8))?;
            }
            Ok(())
        })
    }

    fn axes<'a, 'b>(&self, area: &'a Area<'b>, x: Range<f64>, y: Range<f64>, x_ticks: usize) -> Drawn<Axes<'a, 'b>> {
        let mut axes = ChartBuilder::on(area)
            .caption(self.title, (FONT, 19))
            .margin(12)
            .x_label_area_size(46)
            .y_label_area_size(64)
            .build_cartesian_2d(x, y)?;
        axes.configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .x_labels(x_ticks)
            .y_labels(8)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(self.x_label)
            .y_desc(self.y_label)
            .label_style((FONT, 15))
            .draw()?;
        Ok(axes)
    }
}

/// Draws a plot, with the legend beside it so that it hides no data.
fn render<T>(series: &[Series<T>], plot: impl FnOnce(&Area<'_>) -> Drawn) -> Result<String> {
    let mut svg = String::new();
    let draw = |page: Area<'_>| -> Drawn {
        page.fill(&WHITE)?;
        let (left, legend) = page.split_horizontally(SIZE.0 - LEGEND_WIDTH);
        plot(&left)?;
        for ((series, colour), top) in series.iter().zip(COLOURS.iter().cycle()).zip((50..).step_by(22)) {
            legend.draw(&Rectangle::new([(0, top), (12, top + 12)], colour.filled()))?;
            legend.draw_text(&series.name, &(FONT, 15).into(), (18, top + 1))?;
        }
        page.present()
    };
    draw(SVGBackend::with_string(&mut svg, SIZE).into_drawing_area())
        .map_err(|error| Error::Unsupported(format!("the chart cannot be drawn: {error}")))?;
    Ok(svg)
}

/// The range of `values` with a margin, never empty.
fn extent(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let margin = if high > low { 0.05 * (high - low) } else { low.abs().max(1.0) / 2.0 };
    low - margin..high + margin
}

fn tick(value: &f64) -> String {
    // Adding zero turns -0 into 0.
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHART: Chart<'_> = Chart { title: "a <b> & c", x_label: "x", y_label: "y" };

    #[test]
    fn lines_mark_each_finite_point_and_escape_their_words() {
        let values = vec![(1.0, 0.2), (2.0, f64::NAN), (3.0, 0.5)];
        let svg = CHART.lines(&[Series { name: "<script>".into(), values }]).unwrap();
        assert_eq!(svg.matches("<circle").count(), 2);
        assert!(svg.contains("a &lt;b&gt; &amp; c") && svg.contains("&lt;script&gt;"));
    }

    #[test]
    fn bars_are_drawn_for_each_finite_height() {
        let series = [Series { name: "one".into(), values: vec![3.0, f64::INFINITY, -1.0] }];
        let svg = CHART.bars(&["first", "second", "third"], &series).unwrap();
        let legend = 1;
        assert_eq!(svg.matches("fill=\"#0072B2\"").count(), 2 + legend);
        assert!(svg.contains("third"));
    }

    #[test]
    fn a_chart_of_nothing_or_of_one_point_has_axes() {
        let point = [Series { name: "one".into(), values: vec![(1.0, 1.0)] }];
        for svg in [CHART.lines(&[]), CHART.lines(&point), CHART.bars(&[], &[])] {
            assert!(svg.unwrap().contains("<polyline"));
        }
    }
}
