// Stands in for the analytics that Next.js layouts include, which draw nothing.

const nothing = () => null;

export {
  nothing as Analytics,
  nothing as GoogleAnalytics,
  nothing as GoogleTagManager,
  nothing as inject,
  nothing as sendGAEvent,
  nothing as sendGTMEvent,
  nothing as SpeedInsights,
  nothing as track,
};
